import type { Dialect } from './dialect.ts';

/** A crew with no name is called after its id, which is new for each run and would make each a flow of its own. */
export const crewAi: Dialect = {
  matches: (span) => span.has('crew_id'),
  name: (span) => span.span.name.replace(`_${span.text('crew_id')}`, ''),
};

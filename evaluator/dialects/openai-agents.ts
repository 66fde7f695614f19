import type { Dialect } from './dialect.ts';

/** A hand-off is recorded as a tool that the model never asked for, beside the transfer that it did ask for. */
export const openAiAgents: Dialect = {
  matches: ({ span }) => span.scope.name === 'openinference.instrumentation.openai_agents',
  kind: (span) => (span.span.name.startsWith('handoff') && !span.has('tool.name') ? 'other' : undefined),
};

import type { ReactNode } from 'react';
import type { TraceSummary } from '../../model/api/traces.ts';
import { Tag } from './marks.tsx';
import { didNotPass } from './scores/score-badge.tsx';

type Trace = Pick<TraceSummary, 'error' | 'incomplete' | 'llm' | 'failure' | 'scores'>;

export function isBad({ error, scores }: Trace): boolean {
  return error || scores.some(didNotPass);
}

/** What is unusual about a trace as a whole. */
export function TraceTags({ trace: { error, incomplete, llm, failure } }: { trace: Trace }): ReactNode {
  return (
    <>
      {error && <Tag tone="bad">Run failed</Tag>}
      {incomplete && (
        <Tag tone="warn" title="Its top span has not arrived">
          Incomplete
        </Tag>
      )}
      {failure !== null && (
        <Tag tone="warn" title={failure}>
          Not processed
        </Tag>
      )}
      {!llm && failure === null && <Tag title="It is left out of the statistics">No LLM work</Tag>}
    </>
  );
}

import type { Server } from '../harness/server.ts';

export const RULE = 'bench';
export const TARGET = 'echo';

/** What there is to work on: so many stored traces, and a file of so many rows, which is imported as `dataset`. */
export type Stock = { folder: string; traces: number; rows: number; file: string; dataset: string };

/** One of each thing that a path can name, by the name of its kind in the API's paths. */
export type Subjects = Record<'traces' | 'sessions' | 'datasets' | 'runs' | 'rules' | 'targets', string> & {
  /** Two runs, for comparing. */
  pair: string;
};

export async function subjectsOf({ api }: Server, { dataset }: Stock): Promise<Subjects> {
  const [trace] = (await api.listTraces({ filter: { flow: 'agent' } })).traces;
  const runs = (await api.listRuns({ query: { limit: 2 } })).runs.map(({ id }) => id);
  if (!trace?.sessionId || !runs[0] || !runs[1]) throw new Error('A trace in a session, and two runs, must be stored.');
  return {
    traces: trace.traceId,
    sessions: trace.sessionId,
    datasets: dataset,
    runs: runs[0],
    rules: RULE,
    targets: TARGET,
    pair: runs.join(),
  };
}

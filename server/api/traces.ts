import { loadArrived, loadTraces } from '../../evaluator/online/load-traces.ts';
import { reconstruct } from '../../evaluator/reconstruct/reconstruct.ts';
import type { TRACE_ROUTES, TraceDetail } from '../../model/api/traces.ts';
import { UserError } from '../../model/errors.ts';
import type { Reconstruction } from '../../model/reconstruction.ts';
import type { Trace } from '../../model/span.ts';
import { viewLog, viewSpan } from '../../model/trace-views.ts';
import { laneOf } from '../../store/lanes.ts';
import type { Sql } from '../../store/schema.ts';
import { readStatus } from '../../store/status.ts';
import { findTraces, getTraces } from '../../store/trace-reads.ts';
import type { Services } from '../services.ts';
import type { Handlers } from './mount.ts';

export function traceHandlers({ db }: Services): Handlers<typeof TRACE_ROUTES> {
  return {
    getStatus: () => readStatus(db),
    listTraces: async ({ filter, query }) => {
      const { traces, cursor } = await findTraces(db, filter, query.limit, query.cursor);
      return { traces: traces.map(({ summary }) => summary), cursor };
    },
    getTrace: ({ params }) => readTrace(db, params.traceId),
  };
}

async function readTrace(db: Sql, traceId: string): Promise<TraceDetail> {
  const noCase = { evalCase: null, sources: {}, notices: [] };
  const [stored] = await getTraces(db, laneOf(traceId), [traceId]);
  if (!stored) {
    const trace = await loadArrived(db, traceId);
    if (!trace) throw new UserError(`there is no trace ${traceId}`, 404);
    const { facts, kinds } = reconstruct(trace);
    return {
      traceId,
      ...facts,
      costUsd: null,
      revision: 0,
      scores: [],
      failure: null,
      ...noCase,
      ...viewsOf(trace, kinds),
    };
  }
  const { prompt: _prompt, response: _response, spanCount: _spanCount, ...summary } = stored.summary;
  const known = { ...summary, revision: stored.revision };
  for await (const { trace, reconstruction } of loadTraces(db, [stored])) {
    const { evalCase, sources, notices, kinds } = reconstruction;
    return { ...known, evalCase, sources, notices, ...viewsOf(trace, kinds) };
  }
  return { ...known, ...noCase, ...viewsOf(await loadArrived(db, traceId)) };
}

function viewsOf(trace: Trace | undefined, kinds?: Reconstruction['kinds']): Pick<TraceDetail, 'spans' | 'logs'> {
  return {
    spans: trace?.spans.map((span) => viewSpan(span, kinds?.get(span.spanId) ?? 'other')) ?? [],
    logs: trace?.logs.map(viewLog) ?? [],
  };
}

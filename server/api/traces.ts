import { loadArrived, loadTraces } from '../../evaluator/online/load-traces.ts';
import { pausedNamesOf, type RuleContext, readActiveRules } from '../../evaluator/online/rules/active-rules.ts';
import { explainRules } from '../../evaluator/online/rules/explain.ts';
import { reconstruct } from '../../evaluator/reconstruct/reconstruct.ts';
import type { TRACE_ROUTES, TraceDetail } from '../../model/api/traces.ts';
import { UserError } from '../../model/errors.ts';
import type { Reconstruction } from '../../model/reconstruction.ts';
import type { Trace } from '../../model/span.ts';
import { viewLog, viewSpan } from '../../model/trace-views.ts';
import { readFeedback } from '../../store/online/feedback.ts';
import { readScores, scopedScore } from '../../store/online/scores.ts';
import { laneOf } from '../../store/queue/lanes.ts';
import { readStatus } from '../../store/queue/status.ts';
import type { Sql } from '../../store/schema.ts';
import { findTraces, getTraces } from '../../store/traces/trace-reads.ts';
import type { Services } from '../services.ts';
import type { Handlers } from './mount.ts';

export function traceHandlers({ db, config, metrics, models }: Services): Handlers<typeof TRACE_ROUTES> {
  const context: RuleContext = { rules: config.rules, metrics, models };
  return {
    getStatus: async () => readStatus(db, pausedNamesOf(await readActiveRules(db, context))),
    listTraces: async ({ filter, query }) => {
      const { traces, cursor } = await findTraces(db, filter, query.limit, query.cursor);
      return { traces: traces.map(({ summary }) => summary), cursor };
    },
    getTrace: ({ params }) => readTrace(db, context, params.traceId),
  };
}

async function readTrace(db: Sql, context: RuleContext, traceId: string): Promise<TraceDetail> {
  const lane = laneOf(traceId);
  const [[stored], fromRules, feedbackOf] = await Promise.all([
    getTraces(db, [traceId]),
    readScores(db, lane, traceId),
    readFeedback(db, lane, [traceId]),
  ]);
  const always = {
    traceId,
    feedback: feedbackOf.get(traceId) ?? [],
    supersededScores: fromRules.flatMap((row) =>
      row.superseded_at
        ? { score: scopedScore(row), createdMs: +row.created_at, supersededMs: +row.superseded_at }
        : [],
    ),
  };
  const noCase = { evalCase: null, sources: {}, notices: [], rules: [] };
  if (!stored) {
    const trace = await loadArrived(db, traceId);
    if (!trace) throw new UserError(`there is no trace ${traceId}`, 404);
    const { facts, kinds } = reconstruct(trace);
    const unsettled = { costUsd: null, revision: 0, scores: [], failure: null };
    return { ...always, ...facts, ...unsettled, ...noCase, ...viewsOf(trace, kinds) };
  }
  const { prompt: _prompt, response: _response, spanCount: _spanCount, ...summary } = stored.summary;
  const current = fromRules.filter((row) => !row.superseded_at).map(scopedScore);
  const scores = [
    ...summary.scores.slice(0, stored.ownScores),
    ...current.sort((a, b) => a.metric.localeCompare(b.metric)),
  ];
  const known = { ...always, ...summary, scores, revision: stored.revision };
  for await (const loaded of loadTraces(db, [stored])) {
    const { evalCase, sources, notices, kinds } = loaded.reconstruction;
    const rules = await explainRules(db, context, loaded, scores);
    return { ...known, evalCase, sources, notices, rules, ...viewsOf(loaded.trace, kinds) };
  }
  return { ...known, ...noCase, ...viewsOf(await loadArrived(db, traceId)) };
}

function viewsOf(trace: Trace | undefined, kinds?: Reconstruction['kinds']): Pick<TraceDetail, 'spans' | 'logs'> {
  return {
    spans: trace?.spans.map((span) => viewSpan(span, kinds?.get(span.spanId) ?? 'other')) ?? [],
    logs: trace?.logs.map(viewLog) ?? [],
  };
}

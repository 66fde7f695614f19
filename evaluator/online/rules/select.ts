import { inStatistics } from '../../../model/filter.ts';
import { scopedName } from '../../../model/rule.ts';
import type { Trace } from '../../../model/span.ts';
import type { NewJob } from '../../../store/online/jobs.ts';
import { sessionKeyOf } from '../../../store/online/scores.ts';
import { laneOf } from '../../../store/queue/lanes.ts';
import { type FilterSubject, filterAccepts } from '../../../store/traces/filter-match.ts';
import { OUTCOMES, placeholder, type ScoreEntry } from '../../../store/traces/score-columns.ts';
import { storedName } from '../../../store/traces/trace-writes.ts';
import { stepsOf } from '../../reconstruct/steps.ts';
import { drawOf } from '../../stats/sampling.ts';
import { type ActiveRule, alwaysFiltersOf } from './active-rules.ts';
import type { Pacer } from './pacer.ts';

const MAX_STEPS_PER_TRACE = 20;

export type Candidate = FilterSubject & {
  trace: Trace;
  /** The probability with which the app's own sampler kept it. */
  upstream: number;
  /** It has not been settled before. */
  isNew: boolean;
};

/** `quietMs` is how long a session must be quiet first. */
export type Choice = Omit<NewJob, 'task' | 'due_at'> & { quietMs: number };

/** The jobs to queue, and for each metric whose rule matched, an entry that says what became of the trace. */
export type Selection = { choices: Choice[]; placeholders: ScoreEntry[] };

/** Applies rules to one trace. The rates of `live` rules are paced to fit their budgets; a backfill waits instead. */
export function select(
  candidate: Candidate,
  { live, backfilled }: Record<'live' | 'backfilled', ActiveRule[]>,
  pacer: Pacer,
): Selection {
  const { facts, trace, isNew } = candidate;
  const choices: Choice[] = [];
  const placeholders = new Map<string, ScoreEntry>();
  for (const rule of new Set([...live, ...backfilled])) {
    const paced = !backfilled.includes(rule);
    const spanIds = targetsOf(rule, candidate);
    if (spanIds.length === 0) continue;
    const sessionId = rule.scope === 'session' && facts.sessionId !== null ? storedName(facts.sessionId) : undefined;
    const always = alwaysFiltersOf(rule).some((filter) => filterAccepts(filter, candidate));
    const floor = Math.max(Number(always), pacer.floorFor(rule, facts.flow, isNew));
    const nominal = Math.max(floor, rule.sample.rate);
    const share = paced ? pacer.shareOf(rule) : 1;
    // Only the rate gives way to the budget, or a busy flow would crowd out the errors and the rare flows.
    const affordable = share > 0 ? Math.max(floor, rule.sample.rate * share) : 0;
    const draw = drawOf(sessionId ?? trace.traceId);
    const calls = rule.calls * spanIds.length;
    let queued = 0;

    for (const metric of nominal > 0 ? rule.resolved : []) {
      const probability = metric.calls === 0 ? nominal : affordable;
      const name = scopedName(metric.name, rule.scopeKey);
      const outcome = outcomeOf(draw, nominal, probability);
      const best = Math.max(outcome, placeholders.get(name)?.outcome ?? outcome);
      placeholders.set(name, placeholder(name, metric.version, best));
      if (outcome !== OUTCOMES.waiting) continue;
      queued += metric.calls * spanIds.length;
      const target = sessionId === undefined ? trace.traceId : sessionKeyOf(sessionId);
      for (const span_id of spanIds) {
        choices.push({
          trace_id: target,
          lane: laneOf(target),
          scope: rule.scopeKey,
          span_id,
          metric: metric.name,
          rule: rule.name,
          // An app's sampler drops single traces, which says nothing of a session's chance.
          probability: sessionId === undefined ? probability * candidate.upstream : probability,
          calls: metric.calls,
          session: sessionId === undefined ? null : sessionOf(facts),
          quietMs: sessionId === undefined ? 0 : rule.sessionQuietSeconds * 1000,
        });
      }
    }
    if (paced && isNew) pacer.count(rule, nominal * calls, queued);
  }
  // A session's job belongs to no one trace, so nothing would ever clear this trace's entry for it.
  const isSessionJob = ({ metric, outcome }: ScoreEntry): boolean =>
    outcome === OUTCOMES.waiting && metric.endsWith('@session');
  return { choices, placeholders: [...placeholders.values()].filter((entry) => !isSessionJob(entry)) };
}

/** The span ids of the steps that a rule would score, with an empty one for a whole trace or session. */
export function targetsOf({ filter, scope }: ActiveRule, subject: FilterSubject & { trace: Trace }): string[] {
  if (!filterAccepts(inStatistics(filter), subject)) return [];
  if (typeof scope === 'string') return scope === 'session' && subject.facts.sessionId === null ? [] : [''];
  return stepIdsOf(subject.trace, scope.step);
}

export function stepIdsOf(trace: Trace, name: string): string[] {
  const named = stepsOf(trace).filter((step) => step.name === name || step.span.name === name);
  // With too many, a fair sample of them stands for the rest.
  const spanIds = named.map(({ span }) => ({ id: span.spanId, draw: drawOf(span.spanId) }));
  return spanIds
    .sort((a, b) => a.draw - b.draw)
    .slice(0, MAX_STEPS_PER_TRACE)
    .map(({ id }) => id);
}

/** With its names as they are stored, since the database refuses some text. */
function sessionOf({ sessionId, service, userId, production }: Candidate['facts']): NewJob['session'] {
  const stored = (name: string | null): string | null => name && storedName(name);
  return { sessionId: stored(sessionId), service: stored(service), userId: stored(userId), production };
}

function outcomeOf(draw: number, nominal: number, probability: number): number {
  if (draw < probability) return OUTCOMES.waiting;
  if (probability === 0) return OUTCOMES.overBudget;
  return draw < nominal ? OUTCOMES.throttled : OUTCOMES.unsampled;
}

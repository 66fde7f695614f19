import type { RuleOutcome } from '../../../model/api/traces.ts';
import { textOf } from '../../../model/content.ts';
import { scopedName } from '../../../model/rule.ts';
import { EXTERNAL_VERSION, type Score } from '../../../model/score.ts';
import { type JobRow, readJobs } from '../../../store/online/jobs.ts';
import { readSessionScores, sessionKeyOf } from '../../../store/online/scores.ts';
import { laneOf } from '../../../store/queue/lanes.ts';
import type { Sql } from '../../../store/schema.ts';
import { OUTCOMES } from '../../../store/traces/score-columns.ts';
import { searchWords } from '../../../store/traces/search.ts';
import type { LoadedTrace } from '../load-traces.ts';
import { type ActiveRule, type RuleContext, readActiveRules } from './active-rules.ts';
import { targetsOf } from './select.ts';

type Why = Pick<RuleOutcome, 'state' | 'reason'>;

const UNSCORED: Record<number, Why> = {
  [OUTCOMES.unsampled]: { state: 'not_sampled', reason: 'It was not drawn for the sample.' },
  [OUTCOMES.throttled]: { state: 'over_budget', reason: 'The rate had been lowered to make the budget last the day.' },
  [OUTCOMES.overBudget]: { state: 'over_budget', reason: "The day's budget was spent." },
};

/** For each metric of each rule, whether the trace has a score from it, and why not. `scores` are its current ones. */
export async function explainRules(
  db: Sql,
  context: RuleContext,
  loaded: LoadedTrace,
  scores: Score[],
): Promise<RuleOutcome[]> {
  const rules = await readActiveRules(db, context);
  if (rules.length === 0) return [];
  const { stored, trace, reconstruction } = loaded;
  const { summary } = stored;
  const sessionId = rules.some(({ scope }) => scope === 'session') ? summary.sessionId : null;
  const targets = sessionId === null ? [trace.traceId] : [trace.traceId, sessionKeyOf(sessionId)];
  const jobs = (await Promise.all(targets.map((id) => readJobs(db, laneOf(id), id)))).flat();
  const given = [...scores, ...(sessionId === null ? [] : await readSessionScores(db, sessionId))];
  const { prompt, response } = reconstruction.evalCase;
  const subject = { trace, facts: summary, scores, words: searchWords(`${textOf(prompt)} ${textOf(response)}`) };

  return rules.flatMap((rule) => {
    const matches = targetsOf(rule, subject).length > 0;
    return rule.metrics.map((metric) => {
      const name = scopedName(metric, rule.scopeKey);
      const job = jobs.find((waiting) => waiting.metric === metric && waiting.scope === rule.scopeKey);
      const score = given.find((found) => found.metric === name && found.version !== EXTERNAL_VERSION);
      const unscored = UNSCORED[stored.placeholders.find((entry) => entry.metric === name)?.outcome ?? 0];
      const why = matches ? (ofJob(job, rule) ?? ofScore(score) ?? unscored ?? notApplied(rule)) : filteredOut(rule);
      return { rule: rule.name, metric: name, ...why };
    });
  });
}

function ofJob(job: JobRow | undefined, { paused }: ActiveRule): Why | undefined {
  if (!job) return undefined;
  if (paused) return { state: 'waiting', reason: `The rule is paused: ${paused}` };
  return { state: 'waiting', reason: job.lease ? 'It is being scored.' : `It is due at ${job.due_at.toISOString()}.` };
}

function ofScore(score: Score | undefined): Why | undefined {
  if (!score) return undefined;
  if (score.status === 'scored') return { state: 'scored', reason: null };
  return { state: score.status === 'skipped' ? 'missing_field' : 'failed', reason: score.reason };
}

function notApplied({ paused, sample }: ActiveRule): Why {
  if (paused) return { state: 'not_applied', reason: `The rule is paused: ${paused}` };
  if (sample.rate === 0) return { state: 'not_sampled', reason: "The rule's rate is 0." };
  return {
    state: 'not_applied',
    reason: 'The rule was not running when the trace arrived. A backfill would apply it.',
  };
}

function filteredOut({ scope }: ActiveRule): Why {
  const lacks =
    typeof scope === 'object'
      ? `, or has no step named ${scope.step}`
      : scope === 'session'
        ? ', or has no session'
        : '';
  return { state: 'filtered_out', reason: `It is not production LLM traffic that matches the rule's filter${lacks}.` };
}

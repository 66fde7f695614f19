import type { Feedback } from '../../model/api/feedback.ts';
import { groupBy } from '../../model/group-by.ts';
import { jsonText } from '../../model/json.ts';
import { EXTERNAL_VERSION, feedbackName, type Outcome, type Score } from '../../model/score.ts';
import type { Attributes, Trace } from '../../model/span.ts';
import { cutText } from '../../model/text.ts';

export const EVALUATION_EVENT = 'gen_ai.evaluation.result';

/** The instrumentation scope of the scores that tracegrade exports, so that it never takes them in again. */
export const EXPORT_SCOPE = 'tracegrade.scores';

const MAX_EXTERNAL_SCORES = 100;

/** The scores that the app or another evaluator attached to the trace as events. Of one name, the latest counts. */
export function externalScores({ spans, logs }: Trace): Score[] {
  const events = logs
    .filter(({ eventName, scope }) => eventName === EVALUATION_EVENT && scope.name !== EXPORT_SCOPE)
    .map(({ timeNs, attributes }) => ({ timeNs, attributes }));
  for (const span of spans) for (const event of span.events) if (event.name === EVALUATION_EVENT) events.push(event);
  const scores = new Map<string, Score>();
  for (const { attributes } of events.sort((a, b) => Number(a.timeNs - b.timeNs))) {
    const metric = textAt(attributes, 'gen_ai.evaluation.name', 100);
    if (metric) scores.set(metric, { metric, version: EXTERNAL_VERSION, ...outcomeOf(attributes) });
  }
  return [...scores.values()].slice(0, MAX_EXTERNAL_SCORES);
}

function outcomeOf(attributes: Attributes): Outcome {
  const error = textAt(attributes, 'error.type', 200);
  if (error) return { status: 'failed', reason: `The evaluator reported ${error}.` };
  const label = textAt(attributes, 'gen_ai.evaluation.score.label', 100);
  const verdict = /^(?:(pass(?:ed)?|true|correct)|fail(?:ed)?|false|incorrect)$/i.exec(label ?? '');
  const passed = verdict ? verdict[1] !== undefined : undefined;
  const given = attributes.get('gen_ai.evaluation.score.value') ?? passed;
  const value = given === '' || typeof given === 'object' ? Number.NaN : Number(given);
  if (!Number.isFinite(value))
    return { status: 'skipped', reason: `It has no numeric value. Its label: ${label ?? 'none'}.` };
  return {
    status: 'scored',
    value,
    passed,
    explanation: textAt(attributes, 'gen_ai.evaluation.explanation', 2000) ?? label,
  };
}

function textAt(attributes: Attributes, key: string, length: number): string | undefined {
  const value = attributes.get(key);
  return value ? cutText(jsonText(value), length) : undefined;
}

/** One score for each name and source: the mean over its authors, and the verdict of their majority. */
export function feedbackScores(feedback: Feedback[]): Score[] {
  return [...groupBy(feedback, ({ name, source }) => `${source} ${name}`).values()].map((given) => {
    const { name, source } = given[0] as Feedback;
    const value = given.reduce((sum, item) => sum + Number(item.value) / given.length, 0);
    const decided = given.every((item) => typeof item.value === 'boolean') && Math.abs(value - 0.5) > 1e-9;
    return {
      metric: feedbackName(name),
      version: source,
      status: 'scored',
      value,
      passed: decided ? value > 0.5 : undefined,
    };
  });
}

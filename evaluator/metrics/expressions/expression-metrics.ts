import { textOf } from '../../../model/content.ts';
import type { EvalCase } from '../../../model/eval-case.ts';
import { type Json, parseJson } from '../../../model/json.ts';
import type { Metric } from '../../../model/metric.ts';
import { hashJson } from '../canonical-json.ts';
import { answerValue } from '../structured-value.ts';
import { miss, PASS_OR_FAIL, skip } from '../verdicts.ts';
import { type Check, runCheck } from './sandbox.ts';

type Expression = Pick<Check, 'source' | 'flags'>;

const DESCRIPTIONS: Record<Check['language'], string> = {
  regex: 'The response matches a regular expression',
  jsonata: 'The output gives a truthy result for a JSONata expression',
  json_schema: 'The output is valid against a JSON Schema',
};

/** The metrics `regex`, `jsonata` and `json_schema`, which take their expression from each case's reference. */
export const EXPRESSION_METRICS: Metric[] = (['regex', 'jsonata', 'json_schema'] as const).map((language) =>
  expressionMetric(language, language),
);

/** Passes when the pattern matches anywhere in the response: `regex({ name: 'cites', pattern: /\[\d+\]/ })`. */
export function regex({ name, pattern }: { name: string; pattern: RegExp | string }): Metric {
  const { source, flags } = new RegExp(required(pattern, 'regex', 'pattern'));
  return expressionMetric('regex', name, { source, flags });
}

/** Passes when the expression is truthy for the output: `jsonata({ name: 'priced', expression: 'total > 0' })`. */
export function jsonata({ name, expression }: { name: string; expression: string }): Metric {
  return expressionMetric('jsonata', name, { source: required(expression, 'jsonata', 'expression') });
}

/** Passes when the output is valid: `jsonSchema({ name: 'is_order', schema: { required: ['id'] } })`. */
export function jsonSchema({ name, schema }: { name: string; schema: object }): Metric {
  return expressionMetric('json_schema', name, { source: JSON.stringify(required(schema, 'jsonSchema', 'schema')) });
}

function required<Value>(value: Value, factory: string, option: string): Value {
  if (!value) throw new Error(`${factory}: ${option} is required.`);
  return value;
}

function expressionMetric(language: Check['language'], name: string, fixed?: Expression): Metric {
  return {
    name,
    description: `${DESCRIPTIONS[language]}${fixed ? '' : ', given as the reference'}.`,
    version: fixed ? `1-${hashJson(fixed).slice(0, 8)}` : 1,
    requires: fixed ? ['response'] : ['response', 'reference'],
    reads: ['output'],
    ...PASS_OR_FAIL,
    async score(evalCase, { signal }) {
      const expression = fixed ?? { source: textOf(evalCase.reference) };
      if (expression.source === '') return skip('The reference holds no expression.');
      const reply = await runCheck({ language, ...expression, value: subjectOf(evalCase, language) }, signal);
      if ('error' in reply) throw new Error(`The ${language} expression could not be used. ${reply.error}`);
      return reply.mismatch === null || miss(reply.mismatch);
    },
  };
}

function subjectOf(evalCase: EvalCase, language: Check['language']): Json {
  const text = textOf(evalCase.response);
  if (language === 'regex') return text;
  const value = answerValue(evalCase);
  // A model that is asked for a JSON number or boolean can only answer in text.
  const isReply = typeof value === 'string' && evalCase.output === undefined;
  return language === 'json_schema' && isReply ? (parseJson(text) ?? value) : value;
}

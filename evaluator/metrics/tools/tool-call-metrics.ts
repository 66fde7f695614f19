import { type FunctionCall, textOf } from '../../../model/content.ts';
import type { EvalCase } from '../../../model/eval-case.ts';
import { isObject, type Json } from '../../../model/json.ts';
import type { Metric, Verdict } from '../../../model/metric.ts';
import { cutText } from '../../../model/text.ts';
import { canonicalJson } from '../canonical-json.ts';
import { miss, PASS_OR_FAIL, skip } from '../verdicts.ts';
import {
  CALL_FIELDS,
  callsInColumn,
  callsInReference,
  callsMade,
  callsWrittenIn,
  lacksArguments,
  skipIfCallsUnknown,
} from './calls.ts';

const NO_ARGUMENTS = 'The trace did not record the arguments of its tool calls.';

const toolCallValid: Metric = {
  name: 'tool_call_valid',
  description: 'The first tool call has a name and an object of arguments.',
  reads: CALL_FIELDS,
  ...PASS_OR_FAIL,
  score(evalCase) {
    const unknown = skipIfCallsUnknown(evalCase);
    if (unknown) return unknown;
    const calls = predicted(evalCase);
    const [call] = calls ?? [];
    if (!call) {
      const wanted = expected(evalCase);
      const attempted = textOf(evalCase.response).includes('"tool_calls"');
      if (!calls || !(wanted ? wanted.length > 0 : attempted)) return skip('No tool call was recorded or expected.');
      return miss('The response holds no tool call that can be read.');
    }
    if (!call.name) return miss('The call has no name.');
    if (lacksArguments(evalCase, [call])) return skip(NO_ARGUMENTS);
    return isObject(call.args) || miss(`The arguments of ${call.name} are not a JSON object.`);
  },
};

/** Vertex's four tool-call metrics. Each looks at the first call only; the trajectory metrics look at them all. */
export const TOOL_CALL_METRICS: Metric[] = [
  toolCallValid,
  comparing('tool_name_match', 'The first tool call is to the tool that the reference names.', (made, wanted) =>
    made.name === wanted.name ? 1 : miss(`Called ${made.name} instead of ${wanted.name}.`),
  ),
  comparing(
    'tool_parameter_key_match',
    "The share of the first call's and the reference's parameters that both have.",
    shareOfParameters(() => true),
  ),
  comparing(
    'tool_parameter_kv_match',
    "The share of the first call's and the reference's parameters that both have, with equal values.",
    shareOfParameters((a, b) => canonicalJson(a) === canonicalJson(b)),
  ),
];

type Comparison = (made: FunctionCall, wanted: FunctionCall, evalCase: EvalCase) => Verdict;

function comparing(name: string, description: string, compare: Comparison): Metric {
  return {
    name,
    description,
    reads: CALL_FIELDS,
    ...PASS_OR_FAIL,
    score(evalCase) {
      const [made, wanted] = [predicted(evalCase), expected(evalCase)];
      if (!wanted) return skip('The case has no reference with tool_calls, and no reference_trajectory.');
      const unknown = skipIfCallsUnknown(evalCase);
      if (unknown) return unknown;
      if (!made) return skip('The case has no response and no tool calls.');
      if (!wanted[0]) return made[0] ? miss(`Called ${made[0].name}, but no call was expected.`) : 1;
      return made[0] ? compare(made[0], wanted[0], evalCase) : miss(`No tool was called; expected ${wanted[0].name}.`);
    },
  };
}

/** Out of the parameters on either side, so that an invented one costs as much as a missing one. */
function shareOfParameters(agree: (a: Json | undefined, b: Json | undefined) => boolean): Comparison {
  return (made, wanted, evalCase) => {
    if (lacksArguments(evalCase, [made])) return skip(NO_ARGUMENTS);
    const [given, needed] = [parametersOf(made), parametersOf(wanted)];
    const keys = [...new Set([...needed.keys(), ...given.keys()])];
    const wrong = keys.filter((key) => !(given.has(key) && needed.has(key) && agree(given.get(key), needed.get(key))));
    if (wrong.length === 0) return 1;
    const explanation = `Parameters that differ: ${cutText(wrong.join(', '), 200)}`;
    return { value: (keys.length - wrong.length) / keys.length, explanation };
  };
}

/** Arguments that are not an object count as one parameter. */
function parametersOf({ args }: FunctionCall): Map<string, Json> {
  return new Map(Object.entries(isObject(args) || args === null ? (args ?? {}) : { '(arguments)': args }));
}

function predicted(evalCase: EvalCase): FunctionCall[] | undefined {
  const made = callsMade(evalCase);
  if (made.length > 0) return made;
  const written = callsWrittenIn(evalCase.response) ?? callsInColumn(evalCase, 'predicted_trajectory');
  return written ?? (evalCase.response ? [] : undefined);
}

function expected(evalCase: EvalCase): FunctionCall[] | undefined {
  return callsInReference(evalCase) ?? callsInColumn(evalCase, 'reference_trajectory');
}

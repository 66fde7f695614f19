import type { FunctionCall } from '../../../model/content.ts';
import type { EvalCase } from '../../../model/eval-case.ts';
import type { Metric, Verdict } from '../../../model/metric.ts';
import { cutText } from '../../../model/text.ts';
import { canonicalJson, hashJson } from '../canonical-json.ts';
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

const NO_TRAJECTORY = 'The case has no predicted_trajectory, intermediate_events or trace.';

/** Vertex's six trajectory metrics. Two calls are the same if their names and arguments are. */
export const TRAJECTORY_METRICS: Metric[] = [
  comparing('exact_match', 'The same tool calls as the reference, in the same order.', (made, wanted) => {
    const index = (made.length > wanted.length ? made : wanted).findIndex((_, i) => made[i] !== wanted[i]);
    return index < 0 || miss(`Call ${index + 1} was ${shown(made[index])}; expected ${shown(wanted[index])}.`);
  }),
  comparing('in_order_match', 'Every reference call was made, in order; others may come between.', (made, wanted) => {
    const next = made.reduce((reached, call) => (call === wanted[reached] ? reached + 1 : reached), 0);
    return next === wanted.length || miss(`Missing or out of order: ${shown(wanted[next])}`);
  }),
  comparing('any_order_match', 'Every reference call was made, in any order; others are allowed.', (made, wanted) => {
    const [missing] = without(wanted, made);
    return missing === undefined || miss(`Missing: ${shown(missing)}`);
  }),
  comparing('precision', 'The share of the calls made that the reference has.', (made, wanted) =>
    made.length === 0 && wanted.length > 0 ? miss('No tool was called.') : shareIn(made, wanted, 'Not expected'),
  ),
  comparing('recall', 'The share of the reference calls that were made.', (made, wanted) =>
    shareIn(wanted, made, 'Missing'),
  ),
  usesTool('trajectory_single_tool_use'),
];

/** Passes when the run called a tool, wherever and however: `trajectorySingleToolUse({ tool: 'get_price' })`. */
export function trajectorySingleToolUse({ tool, name }: { tool: string; name?: string }): Metric {
  if (!tool) throw new Error('trajectorySingleToolUse: tool is required.');
  return {
    ...usesTool(name ?? `trajectory_single_tool_use/${tool}`, tool),
    version: `1-${hashJson(tool).slice(0, 8)}`,
  };
}

function usesTool(name: string, fixed?: string): Metric {
  return {
    name,
    description: `The run called ${fixed ?? 'the tool that the column tool_name names'}.`,
    reads: CALL_FIELDS,
    ...PASS_OR_FAIL,
    score(evalCase) {
      const tool = fixed ?? evalCase.extra?.tool_name;
      if (typeof tool !== 'string' || tool === '') {
        return skip('Name the tool in a tool_name column, or with trajectorySingleToolUse({ tool }) in the config.');
      }
      const unknown = skipIfCallsUnknown(evalCase);
      if (unknown) return unknown;
      const made = predicted(evalCase);
      if (!made) return skip(NO_TRAJECTORY);
      return made.some((call) => call.name === tool) || miss(`${tool} was not called.`);
    },
  };
}

function comparing(name: string, description: string, compare: (made: string[], wanted: string[]) => Verdict): Metric {
  return {
    name: `trajectory_${name}`,
    description,
    reads: CALL_FIELDS,
    ...PASS_OR_FAIL,
    score(evalCase) {
      const wanted = callsInColumn(evalCase, 'reference_trajectory') ?? callsInReference(evalCase);
      if (!wanted) return skip('The case has no reference_trajectory, and no reference with tool calls.');
      const unknown = skipIfCallsUnknown(evalCase);
      if (unknown) return unknown;
      const made = predicted(evalCase);
      if (!made) return skip(NO_TRAJECTORY);
      if (lacksArguments(evalCase, made)) return skip('The trace did not record the arguments of its tool calls.');
      return compare(made.map(signatureOf), wanted.map(signatureOf));
    },
  };
}

/** A trace without calls made none, but a file's row without them may simply not say. */
function predicted(evalCase: EvalCase): FunctionCall[] | undefined {
  const column = callsInColumn(evalCase, 'predicted_trajectory');
  if (column) return column;
  const made = callsMade(evalCase);
  if (made.length > 0) return made;
  const observed = evalCase.traceIds.length > 0 || evalCase.intermediate_events.length > 0;
  return callsWrittenIn(evalCase.response) ?? (observed ? [] : undefined);
}

function signatureOf({ name, args }: FunctionCall): string {
  return `${name}(${canonicalJson(args ?? {})})`;
}

function shown(signature: string | undefined): string {
  return signature === undefined ? 'none' : cutText(signature, 200);
}

/** The calls that are left when each of `others` has cancelled one equal to it. */
function without(calls: string[], others: string[]): string[] {
  const unused = new Map<string, number>();
  for (const call of others) unused.set(call, (unused.get(call) ?? 0) + 1);
  return calls.filter((call) => {
    const count = unused.get(call) ?? 0;
    unused.set(call, count - 1);
    return count <= 0;
  });
}

function shareIn(calls: string[], others: string[], label: string): Verdict {
  const left = without(calls, others);
  if (left.length === 0) return 1;
  const explanation = `${label}: ${left.slice(0, 3).map(shown).join(', ')}${left.length > 3 ? ', …' : ''}`;
  return { value: (calls.length - left.length) / calls.length, explanation };
}

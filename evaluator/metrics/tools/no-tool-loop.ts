import type { Metric } from '../../../model/metric.ts';
import { type ToolCall, toolCallsOf } from '../../../model/tool-calls.ts';
import { canonicalJson } from '../canonical-json.ts';
import { miss, PASS_OR_FAIL, skip } from '../verdicts.ts';
import { lacksArguments } from './calls.ts';

const LONGEST_CYCLE = 16;

export const noToolLoop: Metric = {
  name: 'no_tool_loop',
  description: 'The agent did not go round in circles, repeating calls that gave the same results.',
  reads: ['intermediate_events', 'unrecorded'],
  ...PASS_OR_FAIL,
  score(evalCase) {
    const calls = toolCallsOf(evalCase.intermediate_events);
    if (calls.length === 0) return skip('No tool was called.');
    const isUnknown = (call: ToolCall): boolean =>
      (call.result?.response ?? null) === null && (call.args === null || lacksArguments(evalCase, [call]));
    if (calls.every(isUnknown)) return skip('The trace did not record the arguments or results of its tool calls.');
    // A loop repeats at least two calls.
    if (calls.length - new Set(calls.map(({ name }) => name)).size < 2) return 1;
    const loop = findLoop(stuckIds(calls, isUnknown));
    if (!loop) return 1;
    const names = calls.slice(loop.start, loop.start + loop.period).map((call) => call.name);
    return miss(`${names.join(', then ')} ran ${loop.rounds} times in a row with the same arguments and results.`);
  },
};

/**
 * A number for each call, equal only for calls with the same name, arguments and result. A call whose result changed
 * later was a retry or a poll that got somewhere, so it equals no other.
 */
function stuckIds(calls: ToolCall[], isUnknown: (call: ToolCall) => boolean): number[] {
  const requests = calls.map(({ name, args }) => canonicalJson([name, args]));
  const lastOf = new Map(requests.map((request, index) => [request, index]));
  const outcomes: string[] = [];
  const outcome = (index: number): string =>
    (outcomes[index] ??= canonicalJson([calls[index]?.result?.response, calls[index]?.result?.error]));
  return calls.map((call, index) => {
    const last = lastOf.get(requests[index] ?? '') ?? index;
    return last !== index && !isUnknown(call) && outcome(index) === outcome(last) ? last : index;
  });
}

/** One call three times running, or a longer cycle twice. One repeat of one call is a fair retry. */
function findLoop(ids: number[]): { start: number; period: number; rounds: number } | undefined {
  for (let period = 1; period <= LONGEST_CYCLE; period++) {
    let repeats = 0;
    for (let end = period; end <= ids.length; end++) {
      if (end < ids.length && ids[end] === ids[end - period]) repeats++;
      else if (repeats < Math.max(2, period)) repeats = 0;
      else return { start: end - repeats - period, period, rounds: 1 + Math.floor(repeats / period) };
    }
  }
  return undefined;
}

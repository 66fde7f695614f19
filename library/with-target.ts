import { inspect } from 'node:util';
import { callExtractor } from '../evaluator/extractors/call-extractor.ts';
import type { Extractors } from '../evaluator/extractors/extract.ts';
import { extractorsSchema, ownRules } from '../evaluator/extractors/rule-schema.ts';
import { ALL_FLOWS, ruleSetOf } from '../evaluator/extractors/rules.ts';
import type { InferenceOptions } from '../evaluator/runs/infer.ts';
import { apiTraces } from '../evaluator/targets/api-traces.ts';
import { targetSchema } from '../evaluator/targets/config.ts';
import { targetNamed } from '../evaluator/targets/name.ts';
import { openTarget } from '../evaluator/targets/open.ts';
import type { Target } from '../evaluator/targets/target.ts';
import { tracedCase } from '../evaluator/targets/traced-case.ts';
import type { Traces } from '../evaluator/targets/traces.ts';
import { createClient } from '../model/api/client.ts';
import { parseOrThrow } from '../model/errors.ts';
import { localTraces } from './local-traces.ts';
import type { CallOptions, TargetChoice } from './options.ts';

/** Calls `run` with the target open, and a place for its traces. */
export async function withTarget<T>(
  choice: TargetChoice,
  options: CallOptions,
  run: (inference: InferenceOptions) => Promise<T>,
): Promise<T> {
  const { server, prices, context, concurrency, timeoutMs } = options;
  const extractors = extractorsOf(options);
  const traces: Traces & { close?(): Promise<void> } = server
    ? await serverTraces(server)
    : await localTraces((trace) => tracedCase(trace, extractors, prices));
  try {
    const target = await open(choice, traces, options);
    const label = options.label || `library ${new Date().toISOString()}`;
    const onWarning = (message: string): void => process.emitWarning(message);
    return await run({ target, traces, label, context, concurrency, timeoutMs, onWarning }).finally(target.close);
  } finally {
    await traces.close?.();
  }
}

/** The app is given a key that can only send traces. */
async function serverTraces(server: NonNullable<CallOptions['server']>): Promise<Traces> {
  const client = createClient(server);
  return apiTraces({ url: server.url, ...(await client.createTicket()) }, client);
}

async function open(choice: TargetChoice, traces: Traces, { prices, signal }: CallOptions): Promise<Target> {
  if (typeof choice === 'function') {
    return (await import('../evaluator/targets/function.ts')).functionTarget(choice, traces);
  }
  const config = parseOrThrow(targetSchema, typeof choice === 'string' ? targetNamed(choice) : choice, 'target');
  const name = 'url' in config ? new URL(config.url).host : 'model' in config ? config.model.model : 'default';
  return openTarget(name, config, { traces, prices, signal });
}

/** The rules' functions are the caller's own, so they need no thread. */
function extractorsOf({ extractors: given }: CallOptions): Extractors {
  const checked = parseOrThrow(extractorsSchema, given ? { [ALL_FLOWS]: given } : {}, 'extractors');
  const call: Extractors['userCode']['call'] = (_, { path }, argument) =>
    callExtractor(Reflect.get(given ?? {}, path.at(-1) ?? ''), argument as never).then(
      (value) => ({ value: value as never }),
      (error) => ({ error: `threw ${error instanceof Error ? error : inspect(error)}` }),
    );
  return { rules: ruleSetOf(ownRules(checked, '')), userCode: { call } };
}

import { dirname } from 'node:path';
import { type Command, InvalidArgumentError } from 'commander';
import type { InferenceOptions } from '../../evaluator/runs/infer.ts';
import type { PluginMetric } from '../../evaluator/targets/target.ts';
import type { Destination, Traces } from '../../evaluator/targets/traces.ts';
import type { Json, JsonObject } from '../../model/json.ts';
import type { Config } from '../../server/config.ts';
import { type AppFlags, addAppOptions } from './app-options.ts';
import { warnOfOtherConfig } from './other-config.ts';
import { untilStopped } from './until-stopped.ts';
import { addServerOptions, type Connection, type ServerChoice } from './with-server.ts';

export type TargetFlags = ServerChoice &
  AppFlags & { context?: string; auth?: string; concurrency?: number; timeout?: number };

/** All that a run needs but its label. `signal` aborts at Ctrl+C. */
export type OpenedTarget = Omit<InferenceOptions, 'label'> & { signal: AbortSignal };

/** The flags of every command that calls a flow, the server's among them. */
export function addTargetOptions(command: Command): Command {
  command
    .option('-m, --module <file>', 'the TypeScript or JavaScript file that exports the flow')
    .option('-c, --context <json>', 'the run context, such as {"auth":{"uid":"u1"}}')
    .option('-a, --auth <json>', "the run context's auth")
    .option('--concurrency <calls>', 'calls to the flow at once (default: 4)', numberUpTo(256, Number.isInteger))
    .option('--timeout <seconds>', 'for one call (default: 300)', numberUpTo(86_400, Number.isFinite));
  return addAppOptions(addServerOptions(command));
}

function numberUpTo(most: number, fits: (value: number) => boolean): (text: string) => number {
  return (text) => {
    const value = Number(text);
    if (fits(value) && value > 0 && value <= most) return value;
    throw new InvalidArgumentError(`It must be a ${fits(0.5) ? '' : 'whole '}number above 0 and up to ${most}.`);
  };
}

/** Parses JSON from the command line, or throws a `UserError` that starts with `what`. */
export async function jsonArgument(text: string, what: string): Promise<Json> {
  const [{ UserError }, { parseJson }] = await Promise.all([
    import('../../model/errors.ts'),
    import('../../model/json.ts'),
  ]);
  const value = parseJson(text);
  if (value !== undefined) return value;
  throw new UserError(`${what} is not JSON. Text needs quotes of its own inside the shell's, as in '"hello"'.`);
}

/** `--context` and `--auth` as one run context. */
export async function runContextIn({ context, auth }: TargetFlags): Promise<JsonObject | undefined> {
  const [{ UserError }, { isObject }] = await Promise.all([
    import('../../model/errors.ts'),
    import('../../model/json.ts'),
  ]);
  const given = context === undefined ? undefined : await jsonArgument(context, '--context');
  if (given !== undefined && !isObject(given)) throw new UserError('--context must be a JSON object.');
  return auth === undefined ? given : { ...given, auth: await jsonArgument(auth, '--auth') };
}

/** Calls `run` with the target of that name: the flags', else the config's, else a running Genkit app's. */
export async function withTarget<T>(
  name: string,
  flags: TargetFlags,
  place: Connection | { config: Config; traces: Traces },
  run: (opened: OpenedTarget) => Promise<T>,
): Promise<T> {
  const { targetSchema } = await import('../../evaluator/targets/config.ts');
  const { targetNamed } = await import('../../evaluator/targets/name.ts');
  const { openTarget } = await import('../../evaluator/targets/open.ts');
  const { parseOrThrow } = await import('../../model/errors.ts');
  const { config } = place;
  const context = await runContextIn(flags);
  const isDeclared = !flags.module && !flags.command && Object.hasOwn(config.targets, name);
  const declared = isDeclared ? config.targets[name] : undefined;
  const entry = declared ?? parseOrThrow(targetSchema, targetNamed(name, flags), name);
  const folder = declared && config.file ? dirname(config.file) : undefined;
  const traces = 'traces' in place ? place.traces : await serverTraces(place);
  const signal = await interruption();
  const target = await openTarget(name, entry, { traces, folder, signal, prices: config.prices });
  const { concurrency, timeout } = flags;
  const onWarning = (message: string): void => console.error(`warning: ${message}`);
  try {
    return await run({ target, traces, context, concurrency, timeoutMs: timeout && timeout * 1000, onWarning, signal });
  } finally {
    await target.close();
  }
}

async function serverTraces(connection: Connection): Promise<Traces> {
  const { apiTraces } = await import('../../evaluator/targets/api-traces.ts');
  const { client, config, url, temporary } = connection;
  if (config.extractorRules.size > 0) await warnOfOtherConfig(connection);
  // The app is given a key that can only send traces.
  return apiTraces({ url, ...(await client.createTicket()), temporary }, client);
}

/** Calls `run` with the evaluators of the Genkit app that the flags start or that is running; with none if none is. */
export async function withPluginMetrics<T>(
  { command }: AppFlags,
  traces: Destination | undefined,
  run: (metrics: PluginMetric[]) => Promise<T>,
): Promise<T> {
  const { connectGenkit } = await import('../../evaluator/targets/genkit-app.ts');
  const { listActions } = await import('../../evaluator/targets/genkit-actions.ts');
  const { genkitMetrics } = await import('../../evaluator/targets/genkit-metrics.ts');
  const { moduleRunBy } = await import('../../evaluator/targets/name.ts');
  if (command && moduleRunBy(command)) return run([]);
  const app = await connectGenkit({ traces, command, signal: command && (await interruption()) });
  try {
    return await run(app ? genkitMetrics(app, await listActions(app)) : []);
  } finally {
    await app?.close();
  }
}

/** Aborts at Ctrl+C, so that what was started is ended. */
export async function interruption(): Promise<AbortSignal> {
  const { UserError } = await import('../../model/errors.ts');
  const controller = new AbortController();
  void untilStopped().then(() => controller.abort(new UserError('The run was interrupted.')));
  return controller.signal;
}

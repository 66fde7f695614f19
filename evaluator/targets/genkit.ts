import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { textOf } from '../../model/content.ts';
import { UserError } from '../../model/errors.ts';
import type { EvalCase } from '../../model/eval-case.ts';
import { isObject, type Json, type JsonObject, parseJson } from '../../model/json.ts';
import { samplingOf } from '../datasets/request-settings.ts';
import { responseReading } from '../datasets/rows/exchange.ts';
import { sleep } from '../judge/limiter.ts';
import { asObject } from '../messages/values.ts';
import { listActions, runAction } from './genkit-actions.ts';
import type { GenkitApp } from './genkit-app.ts';
import { genkitMetrics } from './genkit-metrics.ts';
import { inputOf, runContextOf } from './input.ts';
import type { Target, TargetReply } from './target.ts';
import { type Destination, sendTo } from './traces.ts';

/** An app opens its reflection API before its top-level code has defined everything. */
const DEFINE_MS = 5000;

/** A flow or a model of a Genkit app, by its name or its key. Closing it closes the app. */
export async function genkitTarget(app: GenkitApp, wanted: string, destination: Destination): Promise<Target> {
  const { key, actions } = await findAction(app, wanted);
  const action = actions.get(key) ?? {};
  const isModel = key.startsWith('/model/');
  // A flow of version 0.9 takes its input in an envelope, and keeps its own schemas in the metadata.
  const isOld = 'requiresAuth' in asObject(action.metadata);
  const { inputSchema, outputSchema } = isOld ? asObject(action.metadata) : isModel ? ({} as JsonObject) : action;
  const schema = isObject(inputSchema) ? inputSchema : undefined;
  const store = join(app.root, '.genkit', 'traces');
  return {
    name: key.replace(/^\/[^/]+\//, ''),
    type: isModel ? 'model' : 'flow',
    inputSchema: schema,
    outputSchema: isObject(outputSchema) ? outputSchema : undefined,
    metrics: genkitMetrics(app, actions),
    async run(evalCase, call) {
      const context = runContextOf(evalCase, call.context);
      const own = isModel ? generateRequestOf(evalCase) : inputOf(evalCase, schema);
      const input = isOld ? { start: { input: own, labels: { batchRun: call.label } }, auth: context.auth } : own;
      const answered = await runAction(app, key, input as Json, { ...call, context });
      const reply = isModel ? modelReplyOf(answered) : answered;
      if (app.started || !/^[\da-f]{32}$/.test(reply.traceId ?? '') || !existsSync(store)) return reply;
      return { ...reply, sendTrace: (signal) => forwardTrace(join(store, `${reply.traceId}`), destination, signal) };
    },
    close: app.close,
  };
}

async function findAction(app: GenkitApp, wanted: string): Promise<{ key: string; actions: Map<string, JsonObject> }> {
  const keys = [wanted, ...['flow', 'model', 'executable-prompt'].map((type) => `/${type}/${wanted}`)];
  const deadline = performance.now() + (app.started ? DEFINE_MS : 0);
  for (;;) {
    const actions = await listActions(app);
    const key = keys.find((candidate) => actions.has(candidate));
    if (key) return { key, actions };
    if (performance.now() >= deadline) {
      const flows = [...actions.keys()].filter((known) => known.startsWith('/flow/')).map((known) => known.slice(6));
      throw new UserError(`The Genkit app has no flow named ${wanted}. It has ${flows.join(', ') || 'none'}.`);
    }
    await sleep(100, new AbortController().signal);
  }
}

/** A row that is a Genkit request goes as it is. */
function generateRequestOf(evalCase: EvalCase): Json {
  const { input, system_instruction: system, conversation_history: history, prompt, tools } = evalCase;
  if (isObject(input) && Array.isArray(input.messages)) return input;
  const { responseFormat, toolChoice, ...config } = samplingOf(evalCase.request_settings);
  const turns = [system ?? [], history, prompt ?? []].flat();
  return {
    messages: turns.map((turn) => ({ role: turn.role, content: [{ text: textOf(turn) }] })),
    tools: (tools ?? []).map(({ name, description = '', parameters = {} }) => ({
      name,
      description,
      inputSchema: parameters,
    })),
    config,
  };
}

function modelReplyOf(reply: TargetReply): TargetReply {
  if ('error' in reply) return reply;
  const { error, response = null, finish_reason } = responseReading(reply.output, true);
  return error === undefined ? { ...reply, fields: { response, finish_reason } } : { traceId: reply.traceId, error };
}

/** An app under `genkit start` cannot be redirected, but Genkit then keeps each trace in a file. */
async function forwardTrace(file: string, destination: Destination, signal: AbortSignal): Promise<void> {
  for (let last = ''; ; await sleep(50, signal)) {
    const text = await readFile(file, 'utf8').catch(() => '');
    const spans = Object.values(asObject(asObject(parseJson(text)).spans)).map(asObject);
    const ended = spans.some((span) => !span.parentSpanId) && spans.every((span) => span.endTime);
    if (ended && text !== last) await sendTo(destination, '/api/traces', text);
    last = text;
  }
}

// The child process that loads a user's module and runs its flow, one call at a time.
import { ProtobufTraceSerializer } from '@opentelemetry/otlp-transformer';
import { Delivery } from '../../instrumentation/delivery.ts';
import { destinationOf } from '../../instrumentation/environment.ts';
import { setupTracing } from '../../instrumentation/setup.ts';
import { state } from '../../instrumentation/state.ts';
import { type Target as Flow, targetOf } from '../../instrumentation/target.ts';
import type { Json } from '../../model/json.ts';
import { messageOf } from '../../model/text.ts';
import { importUserModule } from '../user-code/import-module.ts';
import {
  callFlow,
  describeFlow,
  type FlowCall,
  type FlowDescription,
  flowOf,
  type TargetFunction,
} from './flow-call.ts';
import type { TargetReply } from './target.ts';

export type ToHost = FlowCall & { stream: boolean };

/** `spans` are OTLP requests. `fault` is the last word of a process that is ending. */
export type FromHost =
  { ready: FlowDescription } | { chunk: Json } | { reply: TargetReply; spans: Uint8Array[] } | { fault: string };

// The channel is hidden from the module, since some apps greet a process manager on it.
const send = process.send?.bind(process) as (message: FromHost, sent?: () => void) => void;
process.send = undefined;
const [file = '', wanted = ''] = process.argv.splice(2);

function die(error: unknown): void {
  send({ fault: messageOf(error) }, () => process.exit(1));
}

function findFlow(exports: Record<string, unknown>): Flow {
  const fallback = exports.default;
  const named = Object.entries({ ...(typeof fallback === 'object' && fallback), ...exports });
  const flows = named.flatMap(([, value]) => targetOf(value) ?? []);
  const exported = named.find(([key]) => key === wanted)?.[1];
  const flow = flows.find(({ name }) => name === wanted);
  if (flow) return flow;
  if (typeof exported === 'function') return flowOf(exported as TargetFunction, wanted);
  const names = [...new Set(flows.map(({ name }) => name))].join(', ');
  throw new Error(`${file} exports no flow, agent or function named ${wanted}.${names && ` It has ${names}.`}`);
}

async function serve(): Promise<void> {
  const destination = destinationOf({});
  const flow = findFlow(await importUserModule(file));
  // The module's own set-up names the service and may switch content off, but its endpoint is not this run's.
  setupTracing();
  void state.delivery?.close();
  state.delivery = new Delivery(destination);
  process.on('message', async ({ stream, ...call }: ToHost) => {
    const reply = await callFlow(flow, call, stream ? (chunk) => send({ chunk }) : undefined);
    // The spans go with the reply, since the next call may hang this process before they are exported.
    const batches = (reply.traceId && state.delivery?.spans.takeAll()) || [];
    send({ reply, spans: batches.flatMap((spans) => ProtobufTraceSerializer.serializeRequest(spans) ?? []) });
  });
  const ready = await describeFlow(flow);
  // A server in the module, whose port another copy has, fails a moment after loading.
  setTimeout(() => send({ ready }), 5);
}

// Exiting sends the spans that are left. Ctrl+C reaches the parent too, which decides.
process.on('disconnect', () => process.exit()).on('SIGINT', () => {});
process.on('uncaughtException', (error) => {
  console.error(error);
  die(error);
});
serve().catch(die);

// Runs flows all at once, prints their trace ids as JSON: node run.mjs '[["qaFlow", "Do cats sleep?"]]'
// With OTEL_EXPORTER_OTLP_ENDPOINT it uses the production set-up of docs/receivers.md.
import { createRequire } from 'node:module';
import 'genkit';
import { enableTelemetry, flushTracing } from 'genkit/tracing';

if (process.env.OTEL_EXPORTER_OTLP_ENDPOINT) {
  // This project's own OpenTelemetry packages are newer than Genkit's.
  const from = (parent, name) => createRequire(parent.resolve(name));
  const require = from(from(createRequire(import.meta.url), 'genkit'), '@opentelemetry/sdk-node');
  const { OTLPTraceExporter } = require('@opentelemetry/exporter-trace-otlp-proto');
  const { BatchSpanProcessor } = require('@opentelemetry/sdk-trace-base');
  const options = { scheduledDelayMillis: 1000, maxQueueSize: 20_000 };
  await enableTelemetry({ spanProcessors: [new BatchSpanProcessor(new OTLPTraceExporter(), options)] });
}

const flows = await import('./app.mjs');
const runs = JSON.parse(process.argv[2]).map(([flow, input]) =>
  flows[flow].run(input).then(
    ({ telemetry }) => telemetry.traceId,
    (error) => error.traceId,
  ),
);
const traceIds = await Promise.all(runs);
await flushTracing();
console.log(`traces: ${JSON.stringify(traceIds)}`);
// In development Genkit's reflection server keeps the process alive, and spans may still be on their way.
if (process.env.GENKIT_ENV !== 'dev') process.exit(0);

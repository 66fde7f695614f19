// A server keeps the extractor rules that it started with. Commands apply their own to the spans, so that an edit to the
// config counts at once. Only where another project's server has rules for a trace, and the command has none, do those stand.
import { fileRows } from '../../evaluator/datasets/files/file.ts';
import { type Extractors, extract } from '../../evaluator/extractors/extract.ts';
import { filesOf } from '../../evaluator/extractors/rules.ts';
import { type ExtractedTrace, extractedTrace } from '../../evaluator/runs/stored/extracted-rows.ts';
import { apiTraces } from '../../evaluator/targets/api-traces.ts';
import { tracedCase } from '../../evaluator/targets/traced-case.ts';
import type { Traces } from '../../evaluator/targets/traces.ts';
import { UserCode } from '../../evaluator/user-code/user-code.ts';
import type { ExportedCase, Otlp } from '../../model/api/extraction.ts';
import type { Trace } from '../../model/span.ts';
import { assembleTrace } from '../../otlp/assemble.ts';
import type { Config } from '../../server/config.ts';
import { type Connection, givenUrl, type ServerChoice } from '../common/with-server.ts';
import type { Store } from './store.ts';

/** The traces in an answer of `exportCases`, as the command's rules make them. */
export async function* underOwnRules(
  { body }: Response,
  connection: Connection,
  choice: ServerChoice,
): AsyncIterable<ExtractedTrace> {
  const isOurs = await sharesConfig(connection, choice);
  const extractors = extractorsOf(connection.config);

  async function current(exported: ExportedCase): Promise<ExtractedTrace> {
    const { evalCase: stored, otlp, historyFromSession } = exported;
    if (!otlp) return exported;
    const { reconstruction, extraction } = await extract(traceOf(stored.id, otlp), extractors);
    if (!extraction && !isOurs) return exported;
    const own = extractedTrace(reconstruction, extraction);
    if (historyFromSession && own.evalCase.conversation_history.length === 0) {
      own.evalCase.conversation_history = stored.conversation_history;
    }
    return own;
  }

  try {
    for await (const rows of fileRows({ name: 'traces.jsonl', bytes: body as AsyncIterable<Uint8Array> })) {
      yield* await Promise.all(rows.map(({ value }) => current(value as ExportedCase)));
    }
  } finally {
    await extractors.userCode.close();
  }
}

/** Calls `run` with a place for a target's traces: the server, or else a port of this process. */
export async function withOwnTraces(
  store: Store,
  config: Config,
  choice: ServerChoice,
  run: (traces: Traces) => Promise<void>,
): Promise<void> {
  const extractors = extractorsOf(config);
  try {
    if ('client' in store) return await run(await serverTraces(store, choice, extractors));
    const { localTraces } = await import('../../library/local-traces.ts');
    const traces = await localTraces((trace) => tracedCase(trace, extractors, config.prices), store.spans);
    await run(traces).finally(traces.close);
  } finally {
    await extractors.userCode.close();
  }
}

async function serverTraces(connection: Connection, choice: ServerChoice, extractors: Extractors): Promise<Traces> {
  const { client, config, url, temporary } = connection;
  const isOurs = await sharesConfig(connection, choice);
  const spans = !temporary && (isOurs || extractors.rules.size > 0);
  return apiTraces(
    { url, ...(await client.createTicket()), temporary },
    {
      async awaitCases({ body, signal }) {
        const { cases } = await client.awaitCases({ body: { ...body, spans }, signal });
        const current = cases.map(async ({ otlp, ...theirs }) => {
          const own = otlp && (await tracedCase(traceOf(theirs.evalCase.id, otlp), extractors, config.prices));
          return own && (isOurs || own.extracted.length > 0) ? own : theirs;
        });
        return { cases: await Promise.all(current) };
      },
    },
  );
}

function extractorsOf({
  extractorRules: rules,
  extractorTimeoutMs: timeoutMs,
}: Config): Extractors & { userCode: UserCode } {
  return { rules, userCode: new UserCode({ files: filesOf(rules), timeoutMs }) };
}

function traceOf(traceId: string, otlp: Otlp): Trace {
  return assembleTrace(
    traceId,
    otlp.map(({ signal, body }) => ({ signal, body: Buffer.from(body, 'base64') })),
  );
}

/** Whether the server's rules are this project's, so that a rule which is gone from the config is meant to be gone. */
async function sharesConfig({ client, config }: Connection, choice: ServerChoice): Promise<boolean> {
  if (!givenUrl(choice)) return true;
  // A key that may only read is not told.
  const { files } = await client.listConfigFiles().catch(() => ({ files: [] }));
  return files.some(({ file }) => config.sources.some((source) => source.file === file));
}

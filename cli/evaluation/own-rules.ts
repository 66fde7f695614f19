import { fileRows } from '../../evaluator/datasets/files/file.ts';
import { extract } from '../../evaluator/extractors/extract.ts';
import { ALL_FLOWS, filesOf } from '../../evaluator/extractors/rules.ts';
import { type ExtractedTrace, extractedTrace } from '../../evaluator/runs/stored/extracted-rows.ts';
import { UserCode } from '../../evaluator/user-code/user-code.ts';
import type { ExportedCase } from '../../model/api/extraction.ts';
import { assembleTrace } from '../../otlp/assemble.ts';
import { type Connection, givenUrl, type ServerChoice } from '../with-server.ts';

/**
 * The exported traces as the command's extractor rules make them now, whatever they were settled with. Only where
 * another project's server has a rule for a flow, and the command has none, does the stored result stand.
 */
export async function* underOwnRules(
  { body }: Response,
  connection: Connection,
  choice: ServerChoice,
): AsyncIterable<ExtractedTrace> {
  const { extractorRules: rules, extractorTimeoutMs: timeoutMs } = connection.config;
  const isOurs = await sharesConfig(connection, choice);
  const userCode = new UserCode({ files: filesOf(rules), timeoutMs });

  async function current(exported: ExportedCase): Promise<ExtractedTrace> {
    const { evalCase: stored, flow, otlp, historyFromSession } = exported;
    if (!otlp || !(isOurs || rules.has(flow) || rules.has(ALL_FLOWS))) return exported;
    const trace = assembleTrace(
      stored.id,
      otlp.map(({ signal, body }) => ({ signal, body: Buffer.from(body, 'base64') })),
    );
    const { reconstruction, extraction } = await extract(trace, { rules, userCode });
    const made = extractedTrace(reconstruction, extraction);
    if (historyFromSession && made.evalCase.conversation_history.length === 0) {
      made.evalCase.conversation_history = stored.conversation_history;
    }
    return made;
  }

  try {
    for await (const rows of fileRows({ name: 'traces.jsonl', bytes: body as AsyncIterable<Uint8Array> })) {
      yield* await Promise.all(rows.map(({ value }) => current(value as ExportedCase)));
    }
  } finally {
    await userCode.close();
  }
}

/** Whether the server's rules are this project's, so that a rule which is gone from the config is meant to be gone. */
async function sharesConfig({ client, config }: Connection, choice: ServerChoice): Promise<boolean> {
  if (!givenUrl(choice)) return true;
  // A key that may only read is not told.
  const { files } = await client.listConfigFiles().catch(() => ({ files: [] }));
  return files.some(({ file }) => config.sources.some((source) => source.file === file));
}

import { formatNamed } from '../../evaluator/datasets/write.ts';
import { awaitSettling } from '../../evaluator/online/await-settling.ts';
import { type Extracted, extract } from '../../evaluator/runs/stored/extract.ts';
import { asDatasetRows, extractedTrace, needsHistory } from '../../evaluator/runs/stored/extracted-rows.ts';
import type { EXTRACTION_ROUTES, ExportedCase, Otlp } from '../../model/api/extraction.ts';
import { UserError } from '../../model/errors.ts';
import type { Filter } from '../../model/filter.ts';
import { jsonBatches } from '../../model/pages.ts';
import type { StoredFragment } from '../../store/queue/fragments.ts';
import type { StoredTrace } from '../../store/traces/trace-reads.ts';
import { countMatching } from '../../store/traces/trace-samples.ts';
import type { Services } from '../services.ts';
import { download, downloadCases } from './download.ts';
import type { Handlers } from './mount.ts';

type Choice = { limit?: number; seed?: string };

const PATIENCE_MS = 60_000;

export function extractionHandlers({ db, stopping }: Services): Handlers<typeof EXTRACTION_ROUTES> {
  async function headersFor(filter: Filter, { limit, seed }: Choice): Promise<Record<string, string>> {
    if (seed !== undefined && limit === undefined) throw new UserError('query: a seed needs a limit');
    return { 'x-matching-traces': String(await countMatching(db, filter)) };
  }

  return {
    async extractTraces({ filter, query }) {
      const headers = await headersFor(filter, query);
      const format = formatNamed(query.format).name;
      const traces = exported(
        extract(db, { ...query, filter }, { history: needsHistory(filter, format) }),
        () => false,
      );
      return downloadCases(asDatasetRows(traces, filter, format), format, { name: 'traces', headers });
    },
    async exportCases({ filter, query }, { req }) {
      const unsettled = String(await awaitSettling(db, PATIENCE_MS, req.raw.signal, stopping));
      const headers = { 'x-unsettled-traces': unsettled, ...(await headersFor(filter, query)) };
      async function* lines(): AsyncIterable<string> {
        const traces = extract(db, { ...query, filter }, { history: !query.ownHistory });
        const cases = exported(traces, (stored) => query.spans || stored.extracted !== undefined);
        for await (const batch of jsonBatches(cases)) yield batch.map(({ body }) => `${body}\n`).join('');
      }
      return download(lines(), { ...formatNamed('cases'), name: 'traces', headers });
    },
  };
}

async function* exported(
  traces: AsyncIterable<Extracted>,
  needsSpans: (stored: StoredTrace) => boolean,
): AsyncIterable<ExportedCase> {
  for await (const { reconstruction, stored, fragments, historyFromSession } of traces) {
    const otlp = needsSpans(stored) ? otlpOf(fragments) : undefined;
    yield { ...extractedTrace(reconstruction, stored.extracted), historyFromSession, otlp };
  }
}

export function otlpOf(fragments: StoredFragment[]): Otlp {
  return fragments.map(({ signal, body }) => ({ signal, body: body.toString('base64') }));
}

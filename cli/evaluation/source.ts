import { createHash } from 'node:crypto';
import { createReadStream, existsSync, mkdtempSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { writeOutput } from '../../evaluator/datasets/output.ts';
import { casesOf, readDataset } from '../../evaluator/datasets/read.ts';
import { shownSource } from '../../evaluator/datasets/sources.ts';
import { hashJson } from '../../evaluator/metrics/canonical-json.ts';
import { ApiError, type Client } from '../../model/api/client.ts';
import type { Recording } from '../../model/api/runs.ts';
import { UserError } from '../../model/errors.ts';
import type { EvalCase } from '../../model/eval-case.ts';
import type { Json } from '../../model/json.ts';
import { allPages } from '../../model/pages.ts';
import type { Store } from './store.ts';

/** The rows of a run. */
export type Source = {
  cases(): AsyncIterable<EvalCase> | EvalCase[];
  /** What the stored run says of them. */
  origin: Pick<Recording, 'dataset' | 'version' | 'source'>;
  /** Changes if they do. Absent if they can be read only once. */
  hash?: string;
};

/** A word that is no path, no address and no file's name. */
export function isStoredName(name: string): boolean {
  return name !== '-' && !/[/\\]|\.(?:jsonl?|ndjson|[ct]sv|parquet)$/i.test(name) && !isFile(name);
}

/** With `again`, a pipe or an address is copied to a temporary file, so that it can be read more than once. */
export async function openSource(names: string[], store: Store, { again }: { again: boolean }): Promise<Source> {
  const [name = ''] = names;
  if ('client' in store && names.length === 1 && isStoredName(name)) return namedSource(name, store.client);
  const origin = { source: names.map(shownSource).join(', ') };
  if (names.every(isFile)) return fileSource(names, origin);
  if (!again) return { cases: () => readDataset(names), origin };
  const { writeDataset } = await import('../../evaluator/datasets/write.ts');
  const folder = mkdtempSync(join(tmpdir(), 'tracegrade-'));
  process.once('exit', () => rmSync(folder, { recursive: true, force: true }));
  const copy = join(folder, 'input.jsonl');
  await writeOutput(copy, writeDataset(readDataset(names), 'cases'));
  return statSync(copy).size > 0 ? fileSource([copy], origin) : inlineSource([]);
}

export function inlineSource(rows: Json): Source {
  const cases = casesOf(rows);
  return { cases: () => cases, origin: {}, hash: hashJson(cases) };
}

/** `NAME` or `NAME@VERSION`. */
export function splitVersion(text: string): { name: string; version?: number } {
  const [, name = text, version] = /^(.+)@v?(\d{1,9})$/.exec(text) ?? [];
  return { name, version: version === undefined ? undefined : Number(version) };
}

/** The file of a dataset that Genkit's Developer UI made, here or in a folder above. */
export function genkitDatasetFile(id: string): string | undefined {
  for (let folder = process.cwd(); ; folder = dirname(folder)) {
    const file = join(folder, '.genkit', 'datasets', `${id}.json`);
    if (existsSync(file)) return file;
    if (folder === dirname(folder)) return undefined;
  }
}

function isFile(path: string): boolean {
  return existsSync(path) && statSync(path).isFile();
}

async function fileSource(paths: string[], origin: Source['origin']): Promise<Source> {
  const hash = createHash('sha256');
  for (const path of paths) for await (const chunk of createReadStream(path)) hash.update(chunk);
  return { cases: () => readDataset(paths), origin, hash: hash.digest('hex') };
}

async function namedSource(text: string, client: Client): Promise<Source> {
  const { name, version: wanted } = splitVersion(text);
  const params = { name };
  const dataset = await client.getDataset({ params }).catch((error) => {
    if (!(error instanceof ApiError && error.status === 404)) throw error;
  });
  if (!dataset) {
    const file = genkitDatasetFile(text);
    if (file) return fileSource([file], { source: `.genkit/datasets/${text}.json` });
    throw new UserError(`${text} is no file, no stored dataset, and no dataset in .genkit/datasets.`, 404);
  }
  const version = wanted ?? dataset.version;
  return {
    cases: () =>
      allPages(async (page) => {
        const { examples, cursor } = await client.listExamples({ params, query: { ...page, version } });
        return { items: examples.map(({ evalCase }) => evalCase), cursor };
      }),
    origin: { dataset: name, version },
    hash: `${dataset.createdMs} ${version}`,
  };
}

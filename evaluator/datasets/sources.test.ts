import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { afterAll, beforeAll, beforeEach, expect, test, vi } from 'vitest';
import { scratchFolder } from '../../testing/databases.ts';
import { collect, DATASET_FIXTURES, wordsOf } from '../../testing/datasets.ts';
import { readDataset, readUpload } from './read.ts';

const PARQUET = `${DATASET_FIXTURES}/pandas-parquet/input.parquet`;
const TABLE = '/projects/shop/datasets/evals/tables/batch';
const FIELDS = [
  { name: 'request', type: 'JSON' },
  { name: 'response', type: 'STRING' },
  { name: 'context', type: 'STRING', mode: 'REPEATED' },
  {
    name: 'about',
    type: 'RECORD',
    fields: [
      { name: 'order', type: 'INTEGER' },
      { name: 'day', type: 'DATE' },
    ],
  },
];

/** A row as BigQuery's `tabledata.list` sends it. */
function tableRow(question: string, order: string) {
  const request = JSON.stringify({ contents: [{ role: 'user', parts: [{ text: question }] }] });
  return {
    f: [{ v: request }, { v: 'Yes' }, { v: [{ v: 'doc' }] }, { v: { f: [{ v: order }, { v: '2024-01-02' }] } }],
  };
}

const requests: string[] = [];
// Stands in for a web server, Cloud Storage and BigQuery.
const server = createServer((request, response) => {
  const { pathname, searchParams } = new URL(request.url ?? '', 'http://localhost');
  requests.push(pathname);
  const send = (body: unknown, status = 200) =>
    response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));
  if (['/data', '/b/bucket/o/sets%2Fdata.parquet'].includes(pathname)) response.end(readFileSync(PARQUET));
  else if (pathname === '/cut')
    response.writeHead(200, { 'content-length': 99 }).write('{"prompt": "Q"}\n', () => response.destroy());
  else if (pathname === TABLE) send({ schema: { fields: FIELDS } });
  else if (pathname !== `${TABLE}/data`) send({ error: { code: 404, message: 'Not found' } }, 404);
  else if (searchParams.get('pageToken')) send({ rows: [tableRow('Second?', '9007199254740993')] });
  else send({ rows: [tableRow('First?', '7')], pageToken: 'next' });
});
let url = '';

beforeAll(async () => {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
});

beforeEach(() => {
  // Google's clients must find no credentials, and must not look for a metadata server.
  const home = scratchFolder();
  const env = {
    METADATA_SERVER_DETECTION: 'none',
    GOOGLE_APPLICATION_CREDENTIALS: '',
    GOOGLE_CLOUD_PROJECT: 'shop',
    HOME: home,
    APPDATA: home,
    STORAGE_EMULATOR_HOST: url,
    BIGQUERY_EMULATOR_HOST: url,
    NO_PROXY: '127.0.0.1',
  };
  for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
});

afterAll(() => {
  vi.unstubAllEnvs();
  server.close().closeAllConnections();
});

test('an address and a Cloud Storage object read as the file does', async () => {
  const expected = await collect(readDataset(PARQUET));
  expect(await collect(readDataset(`${url}/data`))).toEqual(expected);
  expect(await collect(readDataset('gs://bucket/sets/data.parquet'))).toEqual(expected);
});

test('a BigQuery table is read page by page', async () => {
  const cases = await collect(readDataset('bq://shop.evals.batch'));
  expect(cases.map(wordsOf)).toEqual([
    ['First?', 'Yes', null],
    ['Second?', 'Yes', null],
  ]);
  expect(cases).toMatchObject([
    { context: [{ text: 'doc' }], extra: { about: { order: 7, day: '2024-01-02' } } },
    { extra: { about: { order: '9007199254740993' } } },
  ]);
});

test.each([
  ['missing.csv', 'Cannot read missing.csv: there is no such file.'],
  [DATASET_FIXTURES, 'it is a folder'],
  ['s3://bucket/file', 'a source is a path'],
  ['gs://bucket/*.jsonl', 'name one object'],
  ['gs://bucket/missing', /Cannot read gs:\/\/bucket\/missing: .*Not found/],
  ['bq://shop.evals', 'name one table'],
  ['bq://shop.evals.missing', 'Cannot read bq://shop.evals.missing: Not found'],
])('%s is refused with its cause', async (source, message) => {
  await expect(collect(readDataset(source))).rejects.toThrow(message);
});

test('a failed download is an error that keeps the signature secret', async () => {
  await expect(collect(readDataset(`${url}/gone?signature=secret`))).rejects.toThrow(
    `Cannot read ${url}/gone: the server answered 404 Not Found.`,
  );
  await expect(collect(readDataset(`${url}/cut`))).rejects.toThrow(`Cannot read ${url}/cut`);
});

test("an upload's name and content are never opened", async () => {
  requests.length = 0;
  for (const name of [PARQUET, `${url}/data`]) {
    const cases = await collect(readUpload({ name, bytes: Buffer.from(JSON.stringify([name])) }));
    expect(cases).toMatchObject([{ input: name }]);
  }
  expect(requests).toEqual([]);
});

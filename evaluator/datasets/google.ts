// Google's own clients find the user's credentials. They are large, so they are optional packages.
import { UserError } from '../../model/errors.ts';
import { type Origin, type Rows, rowOf } from './row.ts';

const PAGE_ROWS = 5000;

export async function objectBytes(address: string): Promise<AsyncIterable<Uint8Array>> {
  const [, bucket, object] = /^gs:\/\/([^/]+)\/(.*[^/])$/is.exec(address) ?? [];
  if (!bucket || !object || object.includes('*'))
    throw new Error('name one object, as in gs://bucket/folder/file.jsonl');
  const { Storage } = await importClient<typeof import('@google-cloud/storage')>('@google-cloud/storage', address);
  return new Storage().bucket(bucket).file(object).createReadStream();
}

/** Lists the table's rows, which is free, where a query would be billed. */
export async function* tableRows(address: string): Rows {
  const [, projectId, dataset, name] = /^bq:\/\/([\w.:-]+)[.:](\w+)\.([^./]+)$/i.exec(address) ?? [];
  if (!projectId || !dataset || !name) throw new Error('name one table, as in bq://project.dataset.table');
  const google = await importClient<typeof import('@google-cloud/bigquery')>('@google-cloud/bigquery', address);
  const table = new google.BigQuery({ projectId }).dataset(dataset).table(name);
  const origin: Origin = { name: address, unit: 'row' };
  const wrappers = [google.BigQueryDate, google.BigQueryDatetime, google.BigQueryTime, google.BigQueryTimestamp];
  const unwrapped = (value: unknown): unknown => {
    if (value instanceof google.BigQueryInt) return BigInt(value.value);
    if (wrappers.some((wrapper) => value instanceof wrapper)) return (value as { value: string }).value;
    if (Array.isArray(value)) return value.map(unwrapped);
    if (!value || Object.getPrototypeOf(value) !== Object.prototype) return value;
    return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, unwrapped(item)]));
  };
  let at = 0;
  let pageToken: string | undefined;
  do {
    const options = { autoPaginate: false, maxResults: PAGE_ROWS, wrapIntegers: true, parseJSON: true };
    const [rows, next] = await table.getRows({ ...options, ...(pageToken && { pageToken }) });
    yield rows.map((row) => rowOf(unwrapped(row), origin, ++at));
    pageToken = next?.pageToken;
  } while (pageToken);
}

async function importClient<Client>(name: string, address: string): Promise<Client> {
  try {
    return await import(name);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'ERR_MODULE_NOT_FOUND') throw error;
    throw new UserError(`Reading ${address} needs an optional package: npm install ${name}`);
  }
}

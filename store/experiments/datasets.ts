import { type Generated, type RawBuilder, sql } from 'kysely';
import type { Dataset, DatasetVersion } from '../../model/api/datasets.ts';
import { UserError } from '../../model/errors.ts';
import type { EvalCase } from '../../model/eval-case.ts';
import { allPages, type Page, type PageQuery } from '../../model/pages.ts';
import { cutText } from '../../model/text.ts';
import type { Sql } from '../schema.ts';
import { deleteInBatches, readPage } from './json-pages.ts';

export type DatasetTables = {
  datasets: Pick<Dataset, 'name' | 'type' | 'description' | 'target'> & {
    id: Generated<number>;
    version: Generated<number>;
    writer: string | null;
    leased_until: Generated<Date>;
    created_at: Generated<Date>;
  };
  dataset_versions: Snapshot & { added: number; changed: number; removed: number; created_at: Generated<Date> };
  examples: {
    dataset: number;
    position: number;
    added_in: number;
    removed_in: number | null;
    bytes: number;
    id_hash: string;
    body: string;
  };
};

/** One version. Examples before `first_position` were replaced wholesale, which so costs no write for each. */
export type Snapshot = {
  dataset: number;
  version: number;
  size: number;
  first_position: number;
  next_position: number;
};

type Settings = Partial<Pick<Dataset, 'description' | 'target'>>;

export const epochMs = (column: string): RawBuilder<number> =>
  sql<number>`round(extract(epoch from ${sql.ref(column)}) * 1000)`;

export function noDataset(name: string): UserError {
  return new UserError(`there is no dataset ${JSON.stringify(cutText(name, 100))}`, 404);
}

/** All datasets, the last changed first, or only the named one. */
export function listDatasets(db: Sql, name?: string): Promise<Dataset[]> {
  return db
    .selectFrom('datasets as d')
    .innerJoin('dataset_versions as v', (on) => on.onRef('dataset', '=', 'id').onRef('v.version', '=', 'd.version'))
    .select(['name', 'type', 'description', 'target', 'd.version', 'size'])
    .select([epochMs('d.created_at').as('createdMs'), epochMs('v.created_at').as('updatedMs')])
    .$if(name !== undefined, (query) => query.where('name', '=', name ?? ''))
    .orderBy('v.created_at', 'desc')
    .execute();
}

export async function getDataset(db: Sql, name: string): Promise<Dataset> {
  const [dataset] = await listDatasets(db, name);
  if (!dataset) throw noDataset(name);
  return dataset;
}

/** Gives false if the name is taken. */
export function createDataset(db: Sql, dataset: Pick<Dataset, 'name' | 'type'> & Settings): Promise<boolean> {
  return db.transaction().execute(async (trx) => {
    const created = await trx
      .insertInto('datasets')
      .values({ ...dataset, description: dataset.description ?? '' })
      .onConflict((conflict) => conflict.doNothing())
      .returning('id as dataset')
      .executeTakeFirst();
    if (!created) return false;
    const empty = { version: 0, size: 0, first_position: 0, next_position: 0, added: 0, changed: 0, removed: 0 };
    await trx
      .insertInto('dataset_versions')
      .values({ ...created, ...empty })
      .execute();
    return true;
  });
}

export async function updateDataset(db: Sql, name: string, settings: Settings): Promise<void> {
  if (Object.keys(settings).length > 0)
    await db.updateTable('datasets').set(settings).where('name', '=', name).execute();
}

/** With `unused`, only if it never had an example and none is being written. */
export async function deleteDataset(db: Sql, name: string, { unused = false } = {}): Promise<void> {
  const deleted = await db
    .deleteFrom('datasets')
    .where('name', '=', name)
    .$if(unused, (query) => query.where('version', '=', 0).where('writer', 'is', null))
    .returning('id')
    .executeTakeFirst();
  if (deleted) await deleteInBatches((step) => step(db), 'examples', sql`dataset = ${deleted.id}`);
  else if (!unused) throw noDataset(name);
}

export async function listVersions(db: Sql, name: string): Promise<DatasetVersion[]> {
  const { dataset } = await snapshotOf(db, name);
  return db
    .selectFrom('dataset_versions')
    .select(['version', 'size', 'added', 'changed', 'removed', epochMs('created_at').as('createdMs')])
    .where('dataset', '=', dataset)
    .where('version', '>', 0)
    .orderBy('version', 'desc')
    .execute();
}

/** A version of a dataset, by default the newest. */
export async function snapshotOf(db: Sql, name: string, version?: number): Promise<Snapshot> {
  const snapshot = await db
    .selectFrom('datasets as d')
    .innerJoin('dataset_versions as v', 'dataset', 'id')
    .select(['dataset', 'v.version', 'size', 'first_position', 'next_position'])
    .where('name', '=', name)
    .where('v.version', '=', version ?? sql.ref<number>('d.version'))
    .executeTakeFirst();
  if (snapshot) return snapshot;
  const newest = (await getDataset(db, name)).version;
  throw new UserError(`the dataset ${name} has no version ${version}; its newest is ${newest}`, 404);
}

/** The condition for a version's examples. */
export function inSnapshot({ dataset, version, first_position }: Snapshot): RawBuilder<boolean> {
  return sql`dataset = ${dataset} and position >= ${first_position}
    and added_in <= ${version} and (removed_in is null or removed_in > ${version})`;
}

export function readExamples(db: Sql, snapshot: Snapshot, page: PageQuery): Promise<Page<EvalCase>> {
  return readPage(db, 'examples', inSnapshot(snapshot), page);
}

/** Streams a version. It throws if the dataset is deleted meanwhile, so that a part never passes for the whole. */
export async function* allExamples(db: Sql, snapshot: Snapshot): AsyncGenerator<EvalCase> {
  let count = 0;
  for await (const evalCase of allPages((page) => readExamples(db, snapshot, page))) {
    count++;
    yield evalCase;
  }
  if (count < snapshot.size) throw new UserError('the dataset was deleted while it was being read', 409);
}

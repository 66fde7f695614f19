import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { sql } from 'kysely';
import type { DatasetChange } from '../../model/api/datasets.ts';
import { UserError } from '../../model/errors.ts';
import type { EvalCase } from '../../model/eval-case.ts';
import { jsonBatches } from '../../model/pages.ts';
import { runCopies } from '../connection/copy.ts';
import { copyOf } from '../connection/copy-format.ts';
import type { Sql } from '../schema.ts';
import { inSnapshot, noDataset, type Snapshot, snapshotOf } from './datasets.ts';
import { deleteInBatches, hashOf } from './json-pages.ts';
import { LEASE_END } from './leases.ts';

/** The next version, while it is being written. No id may be put or removed twice. */
export type Draft = {
  get(id: string): Promise<EvalCase | undefined>;
  /** A case with a stored example's id takes its place, unless `keepStored` is set. */
  put(cases: AsyncIterable<EvalCase> | Iterable<EvalCase>, options?: { keepStored?: boolean }): Promise<void>;
  remove(id: string): Promise<void>;
  /** Starts from no examples. It must come first. */
  clear(): void;
};

/** Runs a short transaction if the lease is still this writer's, and renews it. */
type Write = (step: (trx: Sql) => Promise<unknown>) => Promise<void>;

const PATIENCE_MS = 30_000;
const RENEW_MS = 4000;
const COLUMNS = {
  dataset: 'int4',
  position: 'int4',
  added_in: 'int4',
  bytes: 'int4',
  id_hash: 'uuid',
  body: 'text',
} as const;

/**
 * Makes the next version of a dataset, whole or not at all. One writer at a time holds the dataset's lease and writes
 * in short transactions, under a version that nobody reads until the last of them publishes it.
 */
export async function changeDataset(
  db: Sql,
  name: string,
  edit: (draft: Draft) => Promise<void>,
): Promise<DatasetChange> {
  const writer = randomUUID();
  const { dataset, abandoned } = await lease(db, name, writer);
  const held = (on: Sql, changes: object): Promise<unknown> =>
    on
      .updateTable('datasets')
      .set(changes)
      .where('id', '=', dataset)
      .where('writer', '=', writer)
      .returning('id')
      .executeTakeFirst();
  const write: Write = (step) =>
    db.transaction().execute(async (trx) => {
      if (await held(trx, { leased_until: LEASE_END })) return void (await step(trx));
      throw new UserError(`the dataset ${name} was deleted, or taken by another writer, during this change`, 409);
    });
  const release = { writer: null, leased_until: new Date(0) };
  const renewal = setInterval(() => write(async () => {}).catch(() => {}), RENEW_MS);
  try {
    const base = await snapshotOf(db, name);
    if (abandoned) await discardDraft(base, write);
    const { draft, next } = draftOf(db, base, write);
    try {
      await edit(draft);
    } catch (error) {
      // If this fails too, the lease lapses and the next writer discards the draft.
      await discardDraft(base, write)
        .then(() => held(db, release))
        .catch(() => {});
      throw error;
    }
    const { size, added, changed, removed } = next;
    const version = added + changed + removed > 0 ? next.version : base.version;
    await write(async (trx) => {
      if (version > base.version) await trx.insertInto('dataset_versions').values(next).execute();
      await held(trx, { ...release, version });
    });
    return { version, size, added, changed, removed };
  } finally {
    clearInterval(renewal);
  }
}

async function lease(db: Sql, name: string, writer: string): Promise<{ dataset: number; abandoned: boolean }> {
  for (const deadline = Date.now() + PATIENCE_MS; Date.now() < deadline; await sleep(20 + Math.random() * 60)) {
    const taken = await db.transaction().execute(async (trx) => {
      const found = await trx
        .selectFrom('datasets')
        .select(['id', 'writer', sql<boolean>`leased_until <= now()`.as('free')])
        .where('name', '=', name)
        .forUpdate()
        .executeTakeFirst();
      if (!found) throw noDataset(name);
      if (!found.free) return undefined;
      await trx.updateTable('datasets').set({ writer, leased_until: LEASE_END }).where('id', '=', found.id).execute();
      return { dataset: found.id, abandoned: found.writer !== null };
    });
    if (taken) return taken;
  }
  throw new UserError(`the dataset ${name} is being changed by another request; try again when that has ended`, 409);
}

async function discardDraft({ dataset, version }: Snapshot, write: Write): Promise<void> {
  await deleteInBatches(write, 'examples', sql`dataset = ${dataset} and added_in > ${version}`);
  await write((trx) =>
    trx
      .updateTable('examples')
      .set({ removed_in: null })
      .where('dataset', '=', dataset)
      .where('removed_in', '>', version)
      .execute(),
  );
}

function draftOf(db: Sql, base: Snapshot, write: Write): { draft: Draft; next: Snapshot & DatasetChange } {
  const { dataset } = base;
  const next = { ...base, version: base.version + 1, added: 0, changed: 0, removed: 0 };
  let isEmpty = base.size === 0;

  async function find(ids: string[]): Promise<Map<string, { position: number; body: string }>> {
    if (isEmpty) return new Map();
    // The offset keeps the planner, which may know nothing of a fresh upload, from scanning the dataset by position.
    const { rows } = await sql<{ id_hash: string; position: number; body: string }>`
      select found.* from unnest(${ids.map(hashOf)}::uuid[]) wanted (hash), lateral (
        select * from examples where dataset = ${dataset} and id_hash = wanted.hash offset 0
      ) found where ${inSnapshot(base)}`.execute(db);
    return new Map(rows.map((row) => [row.id_hash, row]));
  }

  async function retire(trx: Sql, positions: number[]): Promise<void> {
    if (positions.length === 0) return;
    await sql`update examples set removed_in = ${next.version}
      where dataset = ${dataset} and position = any(${positions}::int[]) and removed_in is null`.execute(trx);
  }

  const draft: Draft = {
    async get(id) {
      const [found] = (await find([id])).values();
      return found && JSON.parse(found.body);
    },
    async put(cases, { keepStored = false } = {}) {
      for await (const batch of jsonBatches(cases)) {
        const stored = await find(batch.map(({ item }) => item.id));
        const replaced: number[] = [];
        const rows = batch.flatMap(({ item, body }) => {
          const id_hash = hashOf(item.id);
          const old = stored.get(id_hash);
          if (old && (keepStored || old.body === body)) return [];
          if (old) replaced.push(old.position);
          const position = old?.position ?? next.next_position++;
          return [{ dataset, position, added_in: next.version, bytes: body.length, id_hash, body }];
        });
        next.changed += replaced.length;
        next.added += rows.length - replaced.length;
        next.size += rows.length - replaced.length;
        await write(async (trx) => {
          await retire(trx, replaced);
          await runCopies(trx, [copyOf('examples', COLUMNS, rows)]);
        });
      }
    },
    async remove(id) {
      const positions = [...(await find([id])).values()].map(({ position }) => position);
      await write((trx) => retire(trx, positions));
      next.removed += positions.length;
      next.size -= positions.length;
    },
    clear() {
      isEmpty = true;
      Object.assign(next, { first_position: base.next_position, removed: base.size, size: 0 });
    },
  };
  return { draft, next };
}

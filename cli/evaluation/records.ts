import { setTimeout as sleep } from 'node:timers/promises';
import type { ModelCache } from '../../evaluator/judge/cache.ts';
import type { RunRecord } from '../../evaluator/runs/stored/recorded-run.ts';
import { ApiError, type Client } from '../../model/api/client.ts';
import { newRunId, type Recording, type RunProgress } from '../../model/api/runs.ts';
import { messageOf } from '../../model/text.ts';
import { leaveRun } from '../../store/embedded/left-runs.ts';

/** `unstored` says why the run could not be kept, once that is so. */
export type OpenRecord = RunRecord & { id: string; unstored?: string };

const PATIENCE_MS = 30_000;
const MAX_LEFT = { rows: 10_000, characters: 64 * 2 ** 20 };

/** Records a run on a server, which may be away for a moment without ending it. */
export async function serverRecord(client: Client, recording: Recording, resume?: string | true): Promise<OpenRecord> {
  const { id, holder } = await client.recordRun({ body: { ...recording, resume } });
  const params = { id };
  const record: OpenRecord = {
    id,
    async report(progress) {
      for (const deadline = Date.now() + PATIENCE_MS; ; await sleep(500)) {
        try {
          return (await client.reportProgress({ params, body: { ...progress, holder } })).status;
        } catch (error) {
          const mayPass = error instanceof ApiError && [0, 429, 502, 503, 504].includes(error.status);
          if (!mayPass || progress.status === 'interrupted' || Date.now() > deadline) throw error;
        }
      }
    },
  };
  if (resume === undefined) return record;
  record.earlier = async (page) => {
    const { rows, cursor } = await client.listRunRows({ params, query: { ...page, unscored: true } });
    return { items: rows, cursor };
  };
  return record;
}

/** Leaves a small run in the data folder, for the next server there to take in. */
export function folderRecord(folder: string, recording: Recording): OpenRecord {
  const createdMs = Date.now();
  const rows: RunProgress['rows'] = [];
  let characters = 0;
  const record: OpenRecord = {
    id: newRunId(),
    takesRows: () => record.unstored === undefined,
    async report(progress) {
      if (record.unstored) return 'running';
      rows.push(...progress.rows);
      characters += JSON.stringify(progress.rows).length;
      if (rows.length > MAX_LEFT.rows || characters > MAX_LEFT.characters) {
        rows.length = 0;
        record.unstored = `it has over ${MAX_LEFT.rows.toLocaleString('en')} rows or 64 MiB. To store such a run, start \`tracegrade serve\` first`;
      } else if (progress.status && rows.length > 0) {
        await leaveRun(folder, { id: record.id, createdMs, recording, progress: { ...progress, rows } }).catch(
          (error) => {
            record.unstored = messageOf(error);
          },
        );
      }
      return progress.status ?? 'running';
    },
  };
  return record;
}

/** The server's cache of models' answers. */
export function serverCache(client: Client): ModelCache {
  return {
    get: async (key) => (await client.getModelAnswer({ params: { key } })).value ?? undefined,
    set: async (key, value) => void (await client.putModelAnswer({ params: { key }, body: { value } })),
  };
}

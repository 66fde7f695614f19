import { setTimeout as sleep } from 'node:timers/promises';
import type { ModelCache } from '../../evaluator/judge/cache.ts';
import type { RunRecord } from '../../evaluator/runs/stored/recorded-run.ts';
import { ApiError, type Client } from '../../model/api/client.ts';
import { newRunId, type Recording } from '../../model/api/runs.ts';
import { messageOf } from '../../model/text.ts';
import type { Fragment } from '../../otlp/split.ts';
import { type Journal, type JournalEntry, openJournal } from '../../store/embedded/journals.ts';

/** `unstored` says why the run could not be kept, once that is so. */
type OpenRecord = RunRecord & { id: string; unstored?: string };

/** The record of a run that has no server. `spans` keeps what its target exports. */
export type FolderRecorder = {
  open(recording: Recording, options: { isCheap: boolean }): Promise<OpenRecord>;
  spans(fragments: Fragment[]): void;
};

const PATIENCE_MS = 30_000;

/** Taking in a longer run would hold up the next start, and a cheap one is as quickly made again. */
const MAX_CHEAP_ROWS = 10_000;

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

/** Writes one run to a journal in the data folder. A failure to is no reason to stop the run. */
export function folderRecorder(folder: string): FolderRecorder {
  let journal: Journal | undefined;
  let [rows, mostRows] = [0, Number.POSITIVE_INFINITY];
  const record: OpenRecord = {
    id: newRunId(),
    takesRows: () => journal !== undefined,
    async report(progress) {
      rows += progress.rows.length;
      if (rows > mostRows) {
        giveUp(
          `it has over ${mostRows.toLocaleString('en')} rows. To store such a run, start \`tracegrade serve\` first`,
        );
      } else if (progress.rows.length > 0 || progress.status) append({ progress });
      return progress.status ?? 'running';
    },
  };

  function giveUp(reason: unknown): undefined {
    record.unstored ??= messageOf(reason);
    journal?.discard();
    journal = undefined;
  }

  function append(entry: JournalEntry): void {
    try {
      journal?.append(entry);
    } catch (error) {
      giveUp(error);
    }
  }

  return {
    async open(recording, { isCheap }) {
      if (isCheap) mostRows = MAX_CHEAP_ROWS;
      journal = await openJournal(folder, record.id).catch(giveUp);
      append({ opened: recording, createdMs: Date.now() });
      return record;
    },
    spans(fragments) {
      const encoded = fragments.map(({ traceId, signal, hasTop, body }) => ({
        traceId,
        signal,
        hasTop,
        base64: body.toString('base64'),
      }));
      append({ fragments: encoded });
    },
  };
}

/** The server's cache of models' answers. */
export function serverCache(client: Client): ModelCache {
  return {
    get: async (key) => (await client.getModelAnswer({ params: { key } })).value ?? undefined,
    set: async (key, value) => void (await client.putModelAnswer({ params: { key }, body: { value } })),
  };
}

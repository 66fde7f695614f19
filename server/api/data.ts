import { resolve } from 'node:path';
import { awaitSettling } from '../../evaluator/online/await-settling.ts';
import { readsHistory } from '../../evaluator/online/jobs/job-targets.ts';
import type { DATA_ROUTES } from '../../model/api/data.ts';
import { dumpDatabase } from '../../store/backup/dump.ts';
import { eraseSubject, eraseTraces } from '../../store/removal/erase.ts';
import { findCopies } from '../../store/removal/quotes.ts';
import type { Subject } from '../../store/removal/tombstones.ts';
import type { Services } from '../services.ts';
import { download } from './download.ts';
import type { Handlers } from './mount.ts';

const SETTLING_PATIENCE_MS = 3000;

export function dataHandlers({ db, database, options, metrics, stopping }: Services): Handlers<typeof DATA_ROUTES> {
  return {
    async deleteTraces({ body: { traceIds, sessionId, userId = '' } }) {
      const erasure = {
        db,
        selfContained: metrics.list().flatMap((metric) => (readsHistory(metric) ? [] : metric.name)),
      };
      const subject: Subject = sessionId ? { key: 'sessionId', id: sessionId } : { key: 'userId', id: userId };
      // Traces that have just arrived would be deleted a moment later anyway, but would be missing from the count.
      if (!traceIds) await awaitSettling(db, SETTLING_PATIENCE_MS, stopping);
      const erased = await (traceIds ? eraseTraces(erasure, traceIds) : eraseSubject(erasure, subject));
      return { deleted: erased.length, ...(await findCopies(db, traceIds ?? erased)) };
    },
    getBackup: () =>
      download(dumpDatabase(database, resolve(options.data)), {
        name: 'tracegrade',
        extension: '.backup',
        mediaType: 'application/gzip',
      }),
  };
}

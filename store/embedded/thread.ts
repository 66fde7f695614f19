import { createRequire } from 'node:module';
import { Worker } from 'node:worker_threads';
import { messageOf } from '../../model/text.ts';
import type { NewConnection } from './port-socket.ts';

export type DatabaseThread = {
  accept(request: NewConnection): void;
  close(): void;
  /** Gives the reason, however the thread has ended. Its connections end with it. */
  ended: Promise<string>;
};

/** What the thread says: that it is ready, or why it is about to end. */
export type ThreadReport = 'ready' | { crash: string };

/** Starts PGlite on a Postgres data folder in a thread of its own, since each query blocks that thread. */
export function startThread(folder: string): Promise<DatabaseThread> {
  const worker = new Worker(createRequire(import.meta.url).resolve('#built/store/embedded/worker.js'), {
    workerData: folder,
    // It only passes bytes along.
    resourceLimits: { maxYoungGenerationSizeMb: 6 },
  });
  let reason: string | undefined;
  const ended = new Promise<string>((resolve) => worker.on('exit', () => resolve(reason ?? 'its thread ended')));
  return new Promise((resolve, reject) => {
    const thread: DatabaseThread = {
      accept: (request) => worker.postMessage(request, [request.connection]),
      close: () => worker.postMessage('close'),
      ended,
    };
    worker.on('message', (report: ThreadReport) => {
      if (report === 'ready') resolve(thread);
      else reason = report.crash;
    });
    worker.on('error', (error) => {
      reason ??= messageOf(error);
    });
    void ended.then((why) => reject(new Error(why)));
  });
}

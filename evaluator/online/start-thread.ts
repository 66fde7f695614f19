import { once } from 'node:events';
import { createRequire } from 'node:module';
import { Worker } from 'node:worker_threads';
import type { Log } from '../../model/log.ts';
import { repeat } from '../../model/repeat.ts';
import type { Address } from '../../store/connect.ts';
import type { Database } from '../../store/database.ts';
import type { RuleSet } from '../extractors/rules.ts';
import type { SettleOptions } from './settle-lane.ts';

/** Plain data, since it crosses threads. */
type ThreadOptions = Omit<SettleOptions, 'extractors'> & { extractorRules: RuleSet; extractorTimeoutMs: number };

export type ThreadData = { address: Address; options: ThreadOptions };
export type LogMessage = { level: keyof Log; fields: Record<string, unknown>; message: string };

/** Runs the evaluator in a thread until `signal` aborts, and starts it again if it dies. */
export function runEvaluatorThread(
  database: Database,
  options: ThreadOptions,
  signal: AbortSignal,
  log: Log,
): Promise<void> {
  return repeat({ name: 'the evaluator', everyMs: 1000, signal, log }, async () => {
    const address = database.address();
    const worker = new Worker(createRequire(import.meta.url).resolve('#built/evaluator/online/thread.js'), {
      workerData: { address, options } satisfies ThreadData,
      transferList: 'port' in address ? [address.port] : [],
    });
    worker.on('message', ({ level, fields, message }: LogMessage) => log[level](fields, message));
    const stop = (): void => worker.postMessage('stop');
    signal.addEventListener('abort', stop);
    await once(worker, 'exit').finally(() => signal.removeEventListener('abort', stop));
  });
}

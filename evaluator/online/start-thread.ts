import { once } from 'node:events';
import { createRequire } from 'node:module';
import { setFlagsFromString } from 'node:v8';
import { Worker } from 'node:worker_threads';
import type { Log } from '../../model/log.ts';
import { repeat } from '../../model/repeat.ts';
import type { Address } from '../../store/connection/connect.ts';
import type { Database } from '../../store/connection/database.ts';
import type { EvaluatorSettings } from './evaluation.ts';

export type ThreadData = { address: Address; settings: EvaluatorSettings };
export type LogMessage = { level: keyof Log; fields: Record<string, unknown>; message: string };

/** Past this the thread ends, and the process lives on. `--max-old-space-size` overrides it. */
const HEAP_MB = 1024;

/** For the whole process, as `resourceLimits` has no counterpart of them. They change when V8 collects and compiles, and no result. */
const V8_FLAGS = [
  // The thread keeps some 30 MB alive, and V8 would go through all of it twice a second to keep the heap near that size.
  '--initial-old-space-size=96',
  // A higher figure takes an overloaded server past 500 MB.
  '--heap-growing-percent=100',
  // Deriving runs through hundreds of small functions. Inlining fewer saves more in compiling than it costs.
  '--max-inlined-bytecode-size-cumulative=300',
  // Most run once for each trace, and Node 20 would leave them unoptimised for thousands. Later Nodes lack this flag.
  ...(process.versions.node.startsWith('20.') ? ['--interrupt-budget=20000'] : []),
];

/** Runs the evaluator in a thread until `signal` aborts, and starts it again if it dies. */
export function runEvaluatorThread(
  database: Database,
  settings: EvaluatorSettings,
  signal: AbortSignal,
  log: Log,
): Promise<void> {
  for (const flag of V8_FLAGS) setFlagsFromString(flag);
  return repeat({ name: 'the evaluator', everyMs: 1000, signal, log }, async () => {
    const address = database.address();
    const worker = new Worker(createRequire(import.meta.url).resolve('#built/evaluator/online/thread.js'), {
      workerData: { address, settings } satisfies ThreadData,
      // With a large young generation, a batch's objects die before the next collection and are never copied.
      resourceLimits: { maxOldGenerationSizeMb: HEAP_MB, maxYoungGenerationSizeMb: 96 },
      transferList: 'port' in address ? [address.port] : [],
    });
    worker.on('message', ({ level, fields, message }: LogMessage) => log[level](fields, message));
    const stop = (): void => worker.postMessage('stop');
    signal.addEventListener('abort', stop);
    await once(worker, 'exit').finally(() => signal.removeEventListener('abort', stop));
  });
}

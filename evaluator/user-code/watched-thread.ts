import { createRequire } from 'node:module';
import { Worker } from 'node:worker_threads';
import { messageOf } from '../../model/text.ts';
import { BEAT_MS, BEATS, type Reply, type Request, RUNNING, type ThreadData } from './protocol.ts';

export type ThreadOptions = {
  /** The modules whose default exports hold the functions. */
  files: string[];
  /** How long a call may take. For half of it, it may hold the thread without a break. */
  timeoutMs: number;
  memoryMb?: number;
};

/** `culprit` is the id of the call that was running, or 0. `loaded` is false if the files never finished loading. */
export type Ending = { reason: string; culprit: number; loaded: boolean };

type Listener = { onReply(reply: Reply): void; onEnd(ending: Ending): void };

const LOAD_MS = 60_000;

/** One life of the user-code thread. It is ended if it stops making progress. */
export class WatchedThread {
  readonly #worker: Worker;
  readonly #pulse = new Int32Array(new SharedArrayBuffer(8));
  readonly #timeouts = new Map<number, number>();
  #reason: string | undefined;
  #stopped = false;

  constructor({ files, timeoutMs, memoryMb = 1024 }: ThreadOptions, { onReply, onEnd }: Listener) {
    this.#worker = new Worker(createRequire(import.meta.url).resolve('#built/evaluator/user-code/thread.js'), {
      workerData: { files, pulse: this.#pulse } satisfies ThreadData,
      resourceLimits: { maxOldGenerationSizeMb: memoryMb },
      stdout: true,
    });
    // A command's standard output may be data, which `console.log` must not mix with.
    this.#worker.stdout.on('data', (chunk) => process.stderr.write(chunk));
    const watchdog = this.#watch(timeoutMs);
    this.#worker.on('message', (reply: Reply) => {
      // The user's code can post messages too.
      if (this.#timeouts.delete(reply?.id)) onReply(reply);
    });
    this.#worker.on('error', (error: NodeJS.ErrnoException) => {
      const full = error?.code === 'ERR_WORKER_OUT_OF_MEMORY';
      this.#reason ??= full ? `ran out of memory (the limit is ${memoryMb} MB)` : `could not run: ${messageOf(error)}`;
    });
    this.#worker.on('exit', (code) => {
      clearInterval(watchdog);
      if (this.#stopped) return;
      const reason = this.#reason ?? `called process.exit(${code})`;
      onEnd({ reason, culprit: Atomics.load(this.#pulse, RUNNING), loaded: Atomics.load(this.#pulse, BEATS) !== 0 });
    });
  }

  send(request: Request): void {
    this.#worker.postMessage(request);
    this.#timeouts.set(request.id, request.timeoutMs);
  }

  /** Ends the thread without telling the listener. */
  async stop(): Promise<void> {
    this.#stopped = true;
    await this.#worker.terminate();
  }

  #watch(timeoutMs: number): NodeJS.Timeout {
    let [lastBeat, stuckMs] = [0, 0];
    return setInterval(() => {
      const beat = Atomics.load(this.#pulse, BEATS);
      stuckMs = beat === lastBeat ? stuckMs + BEAT_MS : 0;
      lastBeat = beat;
      const limitMs = beat === 0 ? LOAD_MS : (this.#timeouts.get(Atomics.load(this.#pulse, RUNNING)) ?? timeoutMs) / 2;
      if (stuckMs <= limitMs) return;
      this.#reason ??=
        beat === 0 ? 'could not run: loading the config timed out' : `timed out after ${limitMs} ms without a break`;
      void this.#worker.terminate();
    }, BEAT_MS);
  }
}

import { type ChildProcess, fork } from 'node:child_process';
import { createRequire } from 'node:module';
import type { FlowCall, FlowDescription } from './flow-call.ts';
import type { FromHost, ToHost } from './module-host.ts';
import { killAtExit } from './orphans.ts';
import type { TargetCall } from './target.ts';
import { type Destination, exportVariables } from './traces.ts';

type Answer = Extract<FromHost, { reply: unknown }>;

const LOAD_MS = 120_000;
const EXIT_MS = 8000;

/** One child process that has the user's module loaded. */
export class ModuleProcess {
  state: 'loading' | 'idle' | 'running' | 'ended' = 'loading';
  /** Rejects if the module cannot be loaded. */
  readonly ready: Promise<FlowDescription>;
  /** Resolves with why it ended. */
  readonly ended: Promise<string>;
  readonly #child: ChildProcess;
  #onMessage: (message: FromHost) => void = () => {};

  /** `onChange` is called when it becomes idle or ends. */
  constructor(file: string, flow: string, destination: Destination, onChange: () => void) {
    const host = createRequire(import.meta.url).resolve('#built/evaluator/targets/module-host.js');
    const env = { ...process.env, ...exportVariables(destination) };
    // What the module prints must not mix with a command's result.
    const child = fork(host, [file, flow], {
      env,
      execArgv: [],
      serialization: 'advanced',
      stdio: ['ignore', 2, 2, 'ipc'],
    });
    this.#child = child;
    let fault: string | undefined;
    const kill = (): void => this.kill();
    const release = killAtExit(kill);
    const loading = setTimeout(() => {
      fault = `${file} took over ${LOAD_MS / 1000} s to load.`;
      kill();
    }, LOAD_MS);
    this.ended = new Promise<string>((resolve) => {
      child.on('error', ({ message }) => child.pid === undefined && resolve(message));
      child.on('exit', (code, signal) => {
        const done = (): void => resolve(fault ?? `The process of ${file} ended with ${signal ?? `code ${code}`}.`);
        // Its last message may not have been read yet.
        if (child.connected) child.once('disconnect', done);
        else done();
      });
    }).finally(() => {
      clearTimeout(loading);
      release();
      this.state = 'ended';
      onChange();
    });
    this.ready = new Promise((resolve, reject) => {
      void this.ended.then((reason) => reject(new Error(reason)));
      child.on('message', (message: FromHost) => {
        if ('fault' in message) {
          fault ??= message.fault;
          this.state = 'ended';
          return;
        }
        this.#onMessage(message);
        if ('chunk' in message) return;
        clearTimeout(loading);
        if ('ready' in message) resolve(message.ready);
        if (this.state !== 'ended') this.state = 'idle';
        onChange();
      });
    });
  }

  /** An abort kills the process, since nothing else stops an endless loop. */
  run(call: FlowCall, { signal, onChunk }: TargetCall): Promise<Answer> {
    const kill = (): void => this.kill();
    signal.addEventListener('abort', kill);
    return new Promise<Answer>((resolve) => {
      const fail = (): void => void this.ended.then((error) => resolve({ reply: { error }, spans: [] }));
      this.#child.once('exit', fail);
      this.#onMessage = (message) => {
        if ('chunk' in message) onChunk?.(message.chunk);
        if (!('reply' in message)) return;
        this.#child.off('exit', fail);
        resolve(message);
      };
      this.#child.send({ ...call, stream: onChunk !== undefined } satisfies ToHost, (error) => error && fail());
    }).finally(() => signal.removeEventListener('abort', kill));
  }

  kill(): void {
    this.state = 'ended';
    this.#child.kill('SIGKILL');
  }

  /** Lets it send its last spans. */
  async close(): Promise<void> {
    if (this.state === 'loading' || this.state === 'running') this.kill();
    else if (this.#child.connected) this.#child.disconnect();
    const timer = setTimeout(() => this.kill(), EXIT_MS);
    await this.ended;
    clearTimeout(timer);
  }
}

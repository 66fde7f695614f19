import { messageOf } from '../../model/text.ts';
import { Breaker } from './breaker.ts';
import type { ArgumentOf, CallKind, ValueOf } from './call-kinds.ts';
import type { CallResult, Place, Reply, Request } from './protocol.ts';
import { type Ending, type ThreadOptions, WatchedThread } from './watched-thread.ts';

type UserFunction = { breaker: Breaker; waiting: Set<Call>; running: number };

type Call = Omit<Request, 'id' | 'timeoutMs'> & {
  of: UserFunction;
  resolve(result: CallResult): void;
  startedAt: number;
  /** It was under way once before when the thread ended with no call to blame. */
  suspect?: true;
};

const PAUSED = 'was not called, because it timed out or crashed on many calls in a row';
const CLOSED = 'was not finished, because the server stopped';

/**
 * Runs the config's functions, many at once, in a thread that is replaced if one of them hangs or ends it. Only the
 * call at fault fails; the others are made again.
 *
 *     const result = await userCode.call('extractor', { file, path: ['extractors', 'qa', 'context'] }, argument);
 */
export class UserCode {
  readonly #options: ThreadOptions;
  readonly #functions = new Map<string, UserFunction>();
  readonly #running = new Map<number, Call>();
  #thread: WatchedThread | undefined;
  #lastId = 0;
  /** A call that timed out may still be at work in the thread. */
  #haunted = false;
  #closed = false;

  /** The thread starts at once, so that it loads the files as they were when the config was checked. */
  constructor(options: ThreadOptions) {
    this.#options = options;
    if (options.files.length > 0) this.#start();
  }

  /** Never rejects. An `error` reads on from the function's name, as in `threw TypeError: ...`. */
  call<Kind extends CallKind>(
    kind: Kind,
    place: Place,
    argument: ArgumentOf<Kind>,
  ): Promise<CallResult<ValueOf<Kind>>> {
    const key = JSON.stringify([place.file, place.path]);
    const of = this.#functions.get(key) ?? {
      breaker: new Breaker(this.#options.timeoutMs),
      waiting: new Set(),
      running: 0,
    };
    this.#functions.set(key, of);
    return new Promise<CallResult>((resolve) => {
      of.waiting.add({ kind, place, argument, of, resolve, startedAt: 0 });
      this.#dispatch(of);
    }) as Promise<CallResult<ValueOf<Kind>>>;
  }

  /** Ends the thread. Calls that are still open fail. */
  async close(): Promise<void> {
    this.#closed = true;
    for (const id of this.#running.keys()) this.#take(id)?.resolve({ error: CLOSED });
    for (const of of this.#functions.values()) this.#dispatch(of);
    await this.#thread?.stop();
  }

  #start(): WatchedThread {
    this.#haunted = false;
    this.#thread = new WatchedThread(this.#options, {
      onReply: (reply) => this.#onReply(reply),
      onEnd: (ending) => this.#onEnd(ending),
    });
    return this.#thread;
  }

  #dispatch(of: UserFunction): void {
    const { breaker, waiting } = of;
    for (const call of waiting) {
      const refusal = this.#closed ? CLOSED : breaker.isPaused(performance.now()) && PAUSED;
      if (!refusal && of.running >= breaker.concurrency) return;
      waiting.delete(call);
      if (refusal) call.resolve({ error: refusal });
      else this.#send(call);
    }
  }

  #send(call: Call): void {
    const { kind, place, argument, of } = call;
    const id = (this.#lastId % 2 ** 30) + 1;
    this.#lastId = id;
    try {
      (this.#thread ?? this.#start()).send({ id, kind, place, argument, timeoutMs: of.breaker.timeoutMs });
      call.startedAt = performance.now();
      this.#running.set(id, call);
      of.running++;
    } catch (error) {
      call.resolve({ error: `could not be called: ${messageOf(error)}` });
    }
  }

  #take(id: number): Call | undefined {
    const call = this.#running.get(id);
    this.#running.delete(id);
    if (call) call.of.running--;
    return call;
  }

  #onReply({ id, result }: Reply): void {
    const call = this.#take(id);
    if (!call) return;
    this.#haunted ||= 'stalled' in result;
    finish(call, result);
    this.#dispatch(call.of);
    if (!this.#haunted || this.#running.size > 0) return;
    void this.#thread?.stop();
    this.#thread = undefined;
  }

  #onEnd({ reason, culprit, loaded }: Ending): void {
    this.#thread = undefined;
    const blamed = this.#running.has(culprit);
    for (const [id, call] of this.#running) {
      this.#take(id);
      if (blamed ? id === culprit : call.suspect || !loaded) finish(call, { error: reason, stalled: true });
      else call.of.waiting.add(blamed ? call : { ...call, suspect: true });
    }
    for (const of of this.#functions.values()) this.#dispatch(of);
  }
}

function finish({ of, startedAt, resolve }: Call, result: CallResult): void {
  of.breaker['stalled' in result ? 'stalled' : 'ended'](startedAt, performance.now());
  resolve(result);
}

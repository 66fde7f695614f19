import { setTimeout as sleep } from 'node:timers/promises';
import { createClient } from '../model/api/client.ts';
import { type ExportRequest, encodeRequest, send } from './load.ts';
import { batches, traffic } from './workload.ts';

/** `scored` counts the traces with a `responded` score, which each of the workload's should get. */
export type Totals = { traces: number; spans: number; scored: number };

const TRACES_PER_ROUND = 25;

/** Sends the workload while servers come and go. What was acknowledged is never sent again, so any loss shows. */
export class SteadyLoad {
  /** The collector. Without one the load waits. */
  url: string | undefined;
  acknowledgedSpans = 0;
  readonly #sending: Promise<number>;
  #finishing = false;

  constructor(url: string, tracesPerSecond = 50) {
    this.url = url;
    this.#sending = this.#run(tracesPerSecond);
  }

  /** Resolves once some more has been acknowledged. */
  async progress(spans = 200): Promise<void> {
    for (const goal = this.acknowledgedSpans + spans; this.acknowledgedSpans < goal && this.url; ) await sleep(10);
  }

  /** Sends the rest of the traces that it has begun, and gives what a server should then come to hold. */
  async finish(): Promise<Totals> {
    this.#finishing = true;
    const traces = await this.#sending;
    return { traces, spans: this.acknowledgedSpans, scored: traces };
  }

  async #run(tracesPerSecond: number): Promise<number> {
    const next = traffic('steady');
    let traces = 0;
    for (; !this.#finishing; traces += TRACES_PER_ROUND) {
      const pause = sleep((1000 * TRACES_PER_ROUND) / tracesPerSecond);
      const round = batches(next, { count: TRACES_PER_ROUND, batchSize: 32 }).batches;
      await Promise.all([pause, ...round.map((spans) => this.#deliver(encodeRequest(spans)))]);
    }
    return traces;
  }

  async #deliver(request: ExportRequest): Promise<void> {
    for (; !this.#finishing || this.url; await sleep(20)) {
      const sent = this.url && (await send(`${this.url}/v1/traces`, [request], { maxSeconds: 1 }).catch(ifCutOff));
      if (!sent || sent.spans === 0) continue;
      this.acknowledgedSpans += sent.spans;
      return;
    }
  }
}

function ifCutOff(error: NodeJS.ErrnoException): undefined {
  if (!error.code) throw error;
}

/** What the server at `url` holds, and its backlog. */
export async function readTotals(url: string): Promise<Totals & { backlog: number }> {
  const client = createClient({ url });
  const status = await client.getStatus();
  const { metrics } = await client.getStats();
  return { ...status, scored: metrics.find(({ metric }) => metric === 'responded')?.count ?? 0 };
}

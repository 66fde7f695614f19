import { setTimeout as sleep } from 'node:timers/promises';
import type { Client } from '../../model/api/client.ts';
import { millisecondsOf, percentile } from './figures.ts';
import { sendPaced } from './senders.ts';
import { drained, type Server } from './server.ts';
import { type Load, replays } from './traffic.ts';

export const DAY = 86_400_000;

export type Read = () => Promise<unknown>;

/** The requests that `dashboard/pages/overview` makes for the last 7 days, which is its default, or the last 30. */
export function overviewReads(api: Client, days: 7 | 30): Record<string, Read> {
  const filter = (): { from: number } => ({ from: Date.now() - days * DAY });
  const interval = days === 7 ? '6hours' : 'day';
  return {
    charts: () => api.getStats({ filter: filter(), query: { interval, timeZone: 'Europe/Paris' } }),
    breakdown: () => api.getStats({ filter: filter(), query: { groupBy: 'flow', groups: 30 } }),
    attention: () => api.getAttention({ filter: filter() }),
    releases: () => api.listReleases(),
    'filter values': () => api.getFilterValues(),
  };
}

/** All its requests at once, as a browser makes them. */
export function overviewPage(api: Client, days: 7 | 30): Read {
  const reads = [...Object.values(overviewReads(api, days)), api.getStatus, api.listMetrics];
  return () => Promise.all(reads.map((read) => read()));
}

const SAMPLES = 20;
const LEAST_SAMPLES = 3;
const ENOUGH_MS = 3000;

/** The p95 of each read, taken in turns after one untimed pass. A slow one gets fewer samples, and so its worst. */
export async function p95Of(reads: Read[]): Promise<number[]> {
  const series = reads.map((read) => ({ read, times: [] as number[], spent: 0 }));
  for (const read of reads) await read();
  for (let round = 0; round < SAMPLES; round++) {
    for (const one of series.filter(({ spent }) => round < LEAST_SAMPLES || spent < ENOUGH_MS)) {
      const ms = await millisecondsOf(one.read);
      one.times.push(ms);
      one.spent += ms;
    }
  }
  return series.map(({ times }) => percentile(times, 0.95));
}

/** The same while new traces arrive at a steady rate. */
export async function p95DuringIngest(
  server: Server,
  reads: Read[],
  load: Load,
  spansPerSecond: number,
): Promise<number[]> {
  const stop = new AbortController();
  const requests = replays(load, `${Date.now()}`);
  const [times] = await Promise.all([
    // By then the evaluator is at work too.
    sleep(2000)
      .then(() => p95Of(reads))
      .finally(() => stop.abort()),
    sendPaced(server.tracesUrl, requests, { spansPerSecond, signal: stop.signal }),
  ]);
  await drained(server);
  return times;
}

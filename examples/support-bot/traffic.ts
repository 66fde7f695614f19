// Sends the support bot's traffic to OTEL_EXPORTER_OTLP_ENDPOINT: a past week, a burst, and then a trickle.
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { flush, setupTracing, shutdown } from 'tracegrade/instrumentation';
import { z } from 'zod';
import { planVisits, type Visit } from './customers.ts';
import { chance, RELEASES, random, simulation } from './simulation.ts';

const MINUTE = 60_000;
const DAY = 24 * 60 * MINUTE;

const count = z.coerce.number().int().min(0);
const Settings = z.object({
  history: count.default(2500),
  burst: count.default(60),
  seconds: count.default(600),
  seed: count.default(1),
});

function deploy(release: string, clock?: () => number): void {
  simulation.release = release;
  setupTracing({ serviceName: 'support-bot', serviceVersion: release, environment: 'demo', clock });
}

/** A time in the past week. Afternoons are busiest, and weekends are quieter. */
function pastMoment(now: number): number {
  for (;;) {
    const moment = new Date(now - 5 * MINUTE - random() * (7 * DAY - 5 * MINUTE));
    const rhythm = 0.55 + 0.45 * Math.cos(((moment.getHours() - 14) / 24) * 2 * Math.PI);
    if (chance(rhythm * (moment.getDay() % 6 === 0 ? 0.7 : 1))) return moment.getTime();
  }
}

/** Runs the real bot on a clock that jumps instead of waiting. The last two days are on the worse release. */
async function sendHistory(visits: Visit[]): Promise<void> {
  const now = Date.now();
  const planned = visits.map((visit) => ({ visit, start: pastMoment(now) })).sort((a, b) => a.start - b.start);
  let time = 0;
  simulation.wait = (ms) => (time += ms);
  for (const release of [RELEASES.good, RELEASES.worse]) {
    // Each reading is a little later, so that steps which take no time stay in order.
    deploy(release, () => (time += 0.05));
    for (const [index, { visit, start }] of planned.entries()) {
      if (release !== (start < now - 2 * DAY ? RELEASES.good : RELEASES.worse)) continue;
      time = start;
      await visit.run(() => (time += 10_000 + random() * 50_000));
      if (index % 200 === 199) await flush();
    }
    await shutdown();
  }
}

async function sendLive(burst: Visit[], trickle: Visit[]): Promise<void> {
  simulation.wait = sleep;
  deploy(RELEASES.worse);
  await Promise.all(burst.map((visit) => visit.run(() => {})));
  for (const visit of trickle) {
    void visit.run(() => sleep(2000));
    await sleep(visit.turns * 1000);
  }
}

const options = Object.fromEntries(Object.keys(Settings.shape).map((name) => [name, { type: 'string' as const }]));
const { history, burst, seconds, seed } = Settings.parse(parseArgs({ options }).values);
simulation.seed = seed;
console.log('Sending the traffic of a support bot. Its model is scripted, and some answers are bad on purpose.');
const [past, first, rest] = [planVisits(history), planVisits(burst), planVisits(seconds)];
await sendHistory(past);
await sendLive(first, rest);

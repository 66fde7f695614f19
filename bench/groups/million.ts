import { type Figure, formatNumber } from '../harness/figures.ts';
import { p95DuringIngest, p95Of } from '../harness/reads.ts';
import type { Group } from '../harness/run.ts';
import { withServer } from '../harness/server.ts';
import { protobufOfRun } from '../harness/traffic.ts';
import { filledDatabases } from '../million/fill.ts';
import { type Kind, readsOf, type TimedRead } from '../million/reads.ts';
import { endToEndRate, onPostgres } from './pipeline.ts';

/** The most milliseconds at p95, and the most that a read may slow down with ten times the traces. */
const GOALS: Record<Kind, { title: string; idle: number; busy?: number; growth?: number }> = {
  overview: { title: 'Overview', idle: 100, busy: 300, growth: 1.5 },
  list: { title: 'List by an indexed field', idle: 100, busy: 300, growth: 1.5 },
  trace: { title: 'One trace', idle: 100, busy: 300, growth: 1.5 },
  search: { title: 'Search', idle: 300 },
  filter: { title: 'List and statistics by any filter', idle: 1000 },
};

type Times = { kind: Kind; name: string; small: number; idle: number; busy: number };

export const million: Group = {
  summary: 'A month of traces on Postgres. Times are p95, and ingest beside the reads is at half of full load',
  async *measure(run) {
    const { small, large } = await filledDatabases(run.bench);
    const empty = (await onPostgres(run)).rate;
    const phases = protobufOfRun(run);
    const callsOf = (reads: TimedRead[]): TimedRead['read'][] => reads.map(({ read }) => read);
    const smallTimes = await withServer(run, small, async ({ api }) => p95Of(callsOf(await readsOf(api))));
    const { stored, rate, times } = await withServer(run, large, async (server) => {
      const stored = (await server.api.getStatus()).traces;
      const reads = await readsOf(server.api);
      const idle = await p95Of(callsOf(reads));
      const rate = await endToEndRate(server, phases);
      const busy = await p95DuringIngest(server, callsOf(reads), phases.timed, empty / 2);
      const times = reads.map(
        (read, at) => ({ ...read, small: smallTimes[at], idle: idle[at], busy: busy[at] }) as Times,
      );
      return { stored, rate, times };
    });

    yield { what: 'Stored when the run began', value: stored, unit: 'traces' };
    const against = { name: 'when empty', value: empty, goal: { least: 0.8 } };
    yield { what: 'Ingest, end to end', value: rate, unit: 'spans/s', against };
    const all = [...worstOfEachKind(times), ...times];
    yield* all.map((one) => idleFigure(one, `at ${formatNumber(small.count)}`));
    yield* all.map(busyFigure);
  },
};

function worstOfEachKind(times: Times[]): Times[] {
  return (Object.keys(GOALS) as Kind[]).flatMap((kind) => {
    const ofKind = times.filter((one) => one.kind === kind);
    const worst = (key: 'small' | 'idle' | 'busy'): number => Math.max(...ofKind.map((one) => one[key]));
    if (ofKind.length === 1) return [];
    return { kind, name: '**the worst**', small: worst('small'), idle: worst('idle'), busy: worst('busy') };
  });
}

const atMost = (most?: number): Figure['goal'] => (most === undefined ? undefined : { most });

function idleFigure({ kind, name, small, idle }: Times, smallName: string): Figure {
  const goals = GOALS[kind];
  const against = { name: smallName, value: small, goal: atMost(goals.growth) };
  return { what: `${goals.title}: ${name}`, value: idle, unit: 'ms', goal: atMost(goals.idle), against };
}

function busyFigure({ kind, name, busy }: Times): Figure {
  const goals = GOALS[kind];
  return { what: `During ingest. ${goals.title}: ${name}`, value: busy, unit: 'ms', goal: atMost(goals.busy) };
}

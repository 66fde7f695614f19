import { rmSync } from 'node:fs';
import { loadavg } from 'node:os';
import { join } from 'node:path';
import { messageOf } from '../../model/text.ts';
import { VERSION } from '../../server/version.ts';
import { type Figure, formatNumber } from './figures.ts';
import { query, startPostgres } from './postgres.ts';
import { describeMachine, tableOf } from './report.ts';
import { type Bench, type Group, newRun, shared } from './run.ts';
import { makeWorkFolder, SCRATCH } from './scratch.ts';

export type Settings = { runs?: number; size: number; keep: boolean };
type Outcome = { name: string; group: Group; runs: number; figures: Figure[]; failures: string[] };

const RUNS = 3;

/** Runs the groups in turn, several times over, and gives a report in Markdown. A group that fails stops no other. */
export async function benchmark(
  groups: [string, Group][],
  settings: Settings,
): Promise<{ report: string; failed: boolean }> {
  const bench = openBench(settings);
  const setting = `${describeMachine()}. Load average before the start: ${loadavg()[0]?.toFixed(1)}.`;
  const outcomes = groups.map(([name, group]): Outcome => {
    return { name, group, runs: settings.runs ?? (group.long ? 1 : RUNS), figures: [], failures: [] };
  });
  const seeds: string[] = [];
  try {
    while (outcomes.some(({ runs }) => runs > seeds.length)) {
      const run = newRun(bench);
      seeds.push(run.seed);
      for (const { name, group, figures, failures } of outcomes.filter(({ runs }) => runs >= seeds.length)) {
        console.error(`${Math.round(process.uptime())} s: run ${seeds.length}, ${name}`);
        try {
          for await (const figure of group.measure(run)) {
            console.error(`  ${describeFigure(figure)}`);
            figures.push(figure);
          }
        } catch (error) {
          console.error(error);
          failures.push(messageOf(error).split('\n')[0] ?? '');
        }
      }
      rmSync(run.folder, { recursive: true });
    }
  } finally {
    for (const work of bench.afterwards.toReversed()) await work();
  }
  const versions = [...bench.versions].map((entry) => entry.join(' ')).join(', ');
  const parts = [
    setting,
    `${versions}. Size ${bench.size}; seeds ${seeds.join(', ')}.`,
    ...outcomes.flatMap(sectionOf),
  ];
  return { report: parts.join('\n\n'), failed: outcomes.some(({ failures }) => failures.length > 0) };
}

function openBench({ size, keep }: Settings): Bench {
  const folder = makeWorkFolder();
  const versions = new Map([
    ['tracegrade', VERSION],
    ['Node', process.versions.node],
  ]);
  const bench: Bench = { size, keep, folder, versions, afterwards: [], postgres: () => postgresOf(bench) };
  return bench;
}

const postgresOf = shared(async ({ keep, folder, versions, afterwards }: Bench) => {
  const postgres = await startPostgres(join(keep ? SCRATCH : folder, 'postgres'));
  afterwards.push(postgres.stop);
  versions.set('Postgres', (await query(postgres.url, 'show server_version'))?.split(' ')[0] ?? '');
  return postgres;
});

function describeFigure({ what, value, unit, against }: Figure): string {
  return `${what}: ${formatNumber(value)} ${unit}${against ? ` (${against.name}: ${formatNumber(against.value)})` : ''}`;
}

function sectionOf({ name, group, runs, figures, failures }: Outcome): string[] {
  const intro = `${group.summary}. ${runs === 1 ? 'One run' : `${runs} runs`}.`;
  return [`### ${name}`, intro, tableOf(figures), ...failures.map((failure) => `**A run failed:** ${failure}`)];
}

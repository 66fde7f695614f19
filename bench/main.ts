import { Command, InvalidArgumentError } from 'commander';
import { messageOf } from '../model/text.ts';
import { collector, protocols } from './groups/collector.ts';
import { instrumentation, text } from './groups/library.ts';
import { million } from './groups/million.ts';
import { againstPeer, latency, memory, pipeline, start } from './groups/pipeline.ts';
import { backlog, interfaces, responsive, shapes } from './groups/wide.ts';
import { benchmark, type Settings } from './harness/benchmark.ts';
import type { Group } from './harness/run.ts';
import { MLFLOW, PHOENIX } from './peers/python-servers.ts';

const PEERS = { phoenix: againstPeer(PHOENIX), mlflow: againstPeer(MLFLOW) };
const CORE = { instrumentation, text, collector, protocols, pipeline, ...PEERS, latency, memory, start };
const WIDE = { shapes, interfaces, responsive };
const GROUPS: Record<string, Group> = { ...CORE, ...WIDE, million, backlog };
const SETS = new Map([
  ['core', Object.keys(CORE)],
  ['wide', Object.keys(WIDE)],
]);

/** Measurements with arguments and reports of their own. */
const MODES: Record<string, [summary: string, run: (args: string[]) => Promise<unknown>]> = {
  judge: [
    '[FILE...] [--metrics a,b] [--rows N]: the configured judge on planted and labelled answers',
    async (args) => (await import('./quality/judge.ts')).benchJudge(args),
  ],
  'context-overlap': [
    'FOLDER: how well that metric agrees with the QAGS labels',
    async (args) => (await import('./quality/context-overlap.ts')).benchContextOverlap(args),
  ],
  rows: ['[ROWS]: offline evaluation of a large file', async (args) => (await import('./rows.ts')).benchRows(args)],
  soak: [
    '[--database-url URL] [--minutes 30] [--rate 100]: steady load for a long time',
    async (args) => (await import('./soak.ts')).benchSoak(args),
  ],
  kills: [
    '[--database-url URL] [--kills 20] [--rate 400]: SIGKILL under load, then count what is stored',
    async (args) => (await import('./kills.ts')).benchKills(args),
  ],
};

async function measure(names: string[], settings: Settings): Promise<void> {
  const chosen = names.flatMap((name) => SETS.get(name) ?? name);
  const unknown = chosen.find((name) => !Object.hasOwn(GROUPS, name));
  if (unknown) throw new Error(`There is no group "${unknown}". See npm run bench -- --help.`);
  const groups = Object.entries(GROUPS).filter(([name]) => names.length === 0 || chosen.includes(name));
  const { report, failed } = await benchmark(groups, settings);
  console.log(report);
  if (failed) process.exitCode = 1;
}

function positive(value: string): number {
  if (Number(value) > 0 && Number.isFinite(Number(value))) return Number(value);
  throw new InvalidArgumentError('It must be a number above 0.');
}

const groupList = [
  ...Object.entries(GROUPS).map(([name, { summary }]) => `  ${name.padEnd(17)}${summary}`),
  ...[...SETS].map(([name, members]) => `  ${name.padEnd(17)}Short for ${members.join(' ')}`),
];
const program = new Command('npm run bench --')
  .enablePositionalOptions()
  .argument('[groups...]', 'what to measure (default: all)')
  .option('--runs <count>', 'of each group (default: 3, and 1 of wide and backlog)', (text) =>
    Math.ceil(positive(text)),
  )
  .option('--size <factor>', 'multiplies every amount of data; targets hold at 1', positive, 1)
  .option('--keep', 'keep the databases that million fills, and use those kept before', false)
  .addHelpText('after', `\nGroups:\n${groupList.join('\n')}`)
  .action(measure);
for (const [name, [summary, run]] of Object.entries(MODES)) {
  const mode = program.command(name).description(summary).argument('[arguments...]').allowUnknownOption();
  mode.action(async (args: string[]) => void (await run(args)));
}
await program.parseAsync().catch((error) => program.error(messageOf(error)));

import { arch, availableParallelism, cpus, release, totalmem, type } from 'node:os';
import { groupBy } from '../../model/group-by.ts';
import { type Figure, formatNumber, type Goal, median } from './figures.ts';

const COLUMNS = ['What', 'Median', 'Range', 'Against', 'Ratio', 'Target', 'Met'];

/** A Markdown table of the figures of several runs. A ratio is taken within each run, since speeds drift between runs. */
export function tableOf(figures: Figure[]): string {
  const rows = [...groupBy(figures, ({ what, against }) => `${what}\n${against?.name}`).values()].map(cellsOf);
  return [COLUMNS, COLUMNS.map(() => '---'), ...rows].map((cells) => `| ${cells.join(' | ')} |`).join('\n');
}

function cellsOf(runs: Figure[]): string[] {
  const { what, unit, goal, against } = runs[0] as Figure;
  const values = runs.map(({ value }) => value);
  const others = runs.map((run) => run.against?.value ?? Number.NaN);
  const ratio = median(values.map((value, at) => value / (others[at] as number)));
  const verdicts = [verdictOf(median(values), goal, ` ${unit}`), verdictOf(ratio, against?.goal, '×')].flat();
  return [
    what,
    `${formatNumber(median(values))} ${unit}`,
    runs.length > 1 ? `${formatNumber(Math.min(...values))} to ${formatNumber(Math.max(...values))}` : '',
    against ? `${against.name}: ${formatNumber(median(others))}` : '',
    against ? `${formatNumber(ratio)}×` : '',
    verdicts.map(({ target }) => target).join(', '),
    verdicts.length === 0 ? '' : verdicts.every(({ met }) => met) ? 'yes' : '**no**',
  ];
}

function verdictOf(value: number, goal: Goal | undefined, unit: string): { target: string; met: boolean }[] {
  if (!goal) return [];
  if ('least' in goal) return [{ target: `≥ ${formatNumber(goal.least)}${unit}`, met: value >= goal.least }];
  return [{ target: `≤ ${formatNumber(goal.most)}${unit}`, met: value <= goal.most }];
}

export function describeMachine(): string {
  const memory = `${Math.round(totalmem() / 2 ** 30)} GB`;
  return `${availableParallelism()} cores of ${cpus()[0]?.model} (${arch()}), ${memory}, ${type()} ${release()}`;
}

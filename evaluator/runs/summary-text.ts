import type { Estimate } from '../../model/api/stats.ts';
import type { Comparison, RunSummary } from '../../model/run.ts';
import { cutText } from '../../model/text.ts';
import { formatTable, oneLine } from './table.ts';

/** Results as words and figures, for a terminal, a page or Markdown to lay out. */
export type Sheet = { header: string[]; rows: string[][]; notes: string[] };

/** The summary table, with a line below it for each thing that went wrong. */
export function formatSummary(summary: RunSummary): string {
  return formatSheet(summarySheet(summary));
}

export function formatComparison(comparison: Comparison): string {
  return formatSheet(comparisonSheet(comparison));
}

export function formatSheet({ header, rows, notes }: Sheet): string {
  return [...(rows.length > 0 ? [formatTable(header, rows), ''] : []), ...notes.map(oneLine)].join('\n').trimEnd();
}

export function summarySheet({ rows, errors, firstError, metrics, judging }: RunSummary): Sheet {
  const cost = judging.costUsd === null ? '' : `, for $${judging.costUsd.toFixed(4)}`;
  const calls = judging.calls > 0 ? ` The metrics made ${counted(judging.calls, 'model call')}${cost}.` : '';
  const notes = [`${counted(rows, 'row')}.${calls}`];
  if (errors > 0) notes.push(`${counted(errors, 'row')} failed. The first: ${cutText(firstError ?? '', 300)}`);
  for (const { metric, count, failed, reason } of metrics) {
    const what = failed > 0 ? `failed on ${counted(failed, 'row')}` : count === 0 && 'skipped every row';
    if (what) notes.push(`${metric} ${what}: ${cutText(reason ?? '', 300)}`);
  }
  return {
    header: ['metric', 'mean', '95% interval', 'pass rate', 'scored', 'skipped', 'failed'],
    rows: metrics.map((row) => [
      row.metric + (row.better === 'higher' ? '' : ` (${row.better} is better)`),
      figure(row.mean),
      interval(row),
      percent(row.passRate?.mean ?? null),
      ...[row.count, row.skipped, row.failed].map(String),
    ]),
    notes,
  };
}

export function comparisonSheet({ runs: [baseline], pairings, metrics, notCompared }: Comparison): Sheet {
  const notes = pairings.flatMap(({ run, paired, onlyInBaseline, onlyInRun, differentPrompt, newErrors }) => {
    const others = [
      [onlyInBaseline, `Only in ${baseline}`],
      [onlyInRun, `Only in ${run}`],
      [differentPrompt, 'Not paired, since the prompts differ'],
      [newErrors, `Failed in ${run} and not in ${baseline}`],
    ] as const;
    const lines = others.flatMap(([{ count, ids }, what]) => {
      const some = ids.slice(0, 5).map((id) => cutText(id, 60));
      return count > 0 ? `${what}: ${counted(count, 'case')} (${some.join(', ')}${count > 5 ? ', …' : ''}).` : [];
    });
    return [`${run} pairs with ${baseline} in ${counted(paired, 'case')}.`, ...lines];
  });
  return {
    header: [
      'metric',
      'run',
      baseline ?? '',
      'this run',
      'difference',
      '95% interval',
      'wins',
      'losses',
      'ties',
      'verdict',
    ],
    rows: metrics.flatMap(({ metric, differences }) =>
      differences.map((row) => [
        metric,
        row.run,
        figure(row.baselineMean),
        figure(row.runMean),
        ((row.mean ?? 0) > 0 ? '+' : '') + figure(row.mean),
        interval(row),
        ...[row.wins, row.losses, row.ties].map((count) =>
          row.pairs > 0 ? `${count} (${percent(count / row.pairs)})` : '-',
        ),
        row.verdict,
      ]),
    ),
    notes: [...notes, ...notCompared.map(({ metric, reason }) => `${metric} was not compared: ${reason}.`)],
  };
}

export function figure(value: number | null): string {
  if (value === null) return '-';
  return value !== 0 && Math.abs(value) < 0.001 ? value.toExponential(1) : value.toFixed(3);
}

function interval({ low, high }: Estimate): string {
  return low === null ? '-' : `${figure(low)} to ${figure(high)}`;
}

/** Never rounds to all or to none. */
function percent(share: number | null): string {
  if (share === null) return '-';
  return `${share === 0 || share === 1 ? share * 100 : Math.min(99.9, Math.max(0.1, Math.round(share * 1000) / 10))}%`;
}

export function counted(count: number, thing: string): string {
  return `${count.toLocaleString('en')} ${thing}${count === 1 ? '' : 's'}`;
}

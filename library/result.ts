import { writeOutput } from '../evaluator/datasets/output.ts';
import { type Candidate, htmlReport, type Report } from '../evaluator/runs/report.ts';
import { formatComparison, formatSummary } from '../evaluator/runs/summary-text.ts';
import type { Comparison } from '../model/run.ts';

type Shown = {
  /** Prints the summary table. */
  show(): void;
  /** One page that needs no other file and no network. */
  toHtml(): string;
  writeHtml(path: string): Promise<void>;
};

export type EvaluationResult = Omit<Candidate, 'name'> & Shown;

export type ComparisonResult<Name extends string> = Shown & {
  candidates: Record<Name, Omit<Candidate, 'name'>>;
  comparison: Comparison;
};

export function reportOf(report: Report): Shown {
  const { candidates, comparison } = report;
  const tables = candidates.map(({ name, summary }) => `${name}\n${formatSummary(summary)}`.trim());
  return {
    show: () => console.log([...tables, ...(comparison ? [formatComparison(comparison)] : [])].join('\n\n')),
    toHtml: () => htmlReport(report),
    writeHtml: (path) => writeOutput(path, [htmlReport(report)]),
  };
}

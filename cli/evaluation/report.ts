import { writeOutput } from '../../evaluator/datasets/output.ts';
import type { Check } from '../../evaluator/runs/checks.ts';
import { formatSheet, type Sheet } from '../../evaluator/runs/summary-text.ts';
import { oneLine } from '../../evaluator/runs/table.ts';
import type { ReportFlags } from './evaluation-options.ts';

type Outcome = { title: string; sheet: Sheet; checks: Check[]; json: object };

/** Prints an outcome, writes the reports that the flags ask for, and fails the command if a check did. */
export async function report(outcome: Outcome, flags: ReportFlags, stdoutIsTaken = false): Promise<void> {
  const { sheet, checks, json } = outcome;
  const print = stdoutIsTaken ? console.error : console.log;
  print(flags.json ? JSON.stringify({ ...json, checks }, null, 2) : formatSheet(sheet));
  for (const { name, detail } of checks.filter(({ passed }) => !passed)) {
    console.error(oneLine(`Check failed: ${name}: ${detail}`));
    process.exitCode = 1;
  }
  if (flags.junit) await writeOutput(flags.junit, [junit(outcome)]);
  if (flags.markdown) await writeOutput(flags.markdown, [markdown(outcome)]);
}

function junit({ title, sheet, checks }: Outcome): string {
  const text = (value: string): string =>
    oneLine(value)
      .replace(/[\uFFFE\uFFFF]/g, '')
      .replace(/[<>&"]/g, (character) => `&#${character.charCodeAt(0)};`);
  const counts = `tests="${checks.length}" failures="${checks.filter(({ passed }) => !passed).length}"`;
  const cases = checks.map(({ name, passed, detail }) => {
    const inner = passed ? `<system-out>${text(detail)}</system-out>` : `<failure message="${text(detail)}"/>`;
    return `    <testcase classname="${text(title)}" name="${text(name)}">${inner}</testcase>`;
  });
  return [
    '<?xml version="1.0" encoding="UTF-8"?>',
    `<testsuites name="tracegrade" ${counts}>`,
    `  <testsuite name="${text(title)}" ${counts}>`,
    ...cases,
    `    <system-out>${formatSheet(sheet).split('\n').map(text).join('\n')}</system-out>`,
    '  </testsuite>',
    '</testsuites>\n',
  ].join('\n');
}

function markdown({ title, sheet: { header, rows, notes }, checks }: Outcome): string {
  // An underscore inside a word marks nothing. The empty comments keep a forge from making mentions and links.
  const text = (value: string): string =>
    oneLine(value)
      .replace(/[\\`*[\]<>|~&#$]|(?<![\p{L}\p{N}])_/gu, '\\$&')
      .replace(/@|:(?=\/\/)|www(?=\.)/g, '$&<!---->');
  const line = (cells: string[]): string => `| ${cells.map(text).join(' | ')} |`;
  const blocks = [
    [`### ${text(title)}`],
    rows.length > 0 ? [line(header), line(header.map(() => '---')), ...rows.map(line)] : [],
    notes.map((note) => `- ${text(note)}`),
    ...checks.flatMap(({ name, passed, detail }) =>
      passed ? [] : [[`**Check failed:** ${text(name)}: ${text(detail)}`]],
    ),
  ];
  return `${blocks.flatMap((lines) => lines.join('\n') || []).join('\n\n')}\n`;
}

import { html, raw } from 'hono/html';
import { textOf } from '../../model/content.ts';
import type { EvalCase } from '../../model/eval-case.ts';
import { groupBy } from '../../model/group-by.ts';
import { jsonText } from '../../model/json.ts';
import type { Comparison, RowResult, RunSummary } from '../../model/run.ts';
import type { Score } from '../../model/score.ts';
import { cutText } from '../../model/text.ts';
import { toolCallsOf } from '../../model/tool-calls.ts';
import { REPORT_STYLE } from './report-style.ts';
import { comparisonSheet, figure, type Sheet, summarySheet } from './summary-text.ts';

/** `name` is empty if it is the only one. `rows` are in the dataset's order. */
export type Candidate = { name: string; summary: RunSummary; rows: RowResult[] };

export type Report = { candidates: Candidate[]; comparison?: Comparison };

type Html = ReturnType<typeof html>;
type Answer = RowResult & { name: string };

/** A browser is slow past this many. */
const MAX_CASES = 2000;
const MAX_TEXT = 20_000;
const MAX_ITEMS = 50;

/** One page with no script and no outside file. Every value in it is escaped. */
export function htmlReport({ candidates, comparison }: Report): string {
  const answers = candidates.flatMap(({ name, rows }) => rows.map((row): Answer => ({ ...row, name })));
  // An id that is another question in another candidate is another case.
  const cases = [...groupBy(answers, ({ evalCase }) => `${evalCase.id}\n${textOf(evalCase.prompt)}`).values()];
  const troubled = groupBy(cases, (group) => group.some(needsAttention));
  const shown = [...(troubled.get(true) ?? []), ...(troubled.get(false) ?? [])].slice(0, MAX_CASES);
  const count = shown.length < cases.length ? `${shown.length} of ${cases.length}` : shown.length;
  return String(html`<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>Evaluation report</title>
<style>${raw(REPORT_STYLE)}</style>
<main>
<h1>Evaluation report</h1>
${comparison && section('Comparison', comparisonSheet(comparison))}
${candidates.map(({ name, summary }) => section(name || 'Summary', summarySheet(summary)))}
${shown.length > 0 && html`<h2>Cases</h2><p>${count} shown, those with a failure first.</p>${shown.map(caseView)}`}
</main>
</html>
`);
}

function needsAttention({ evalCase, scores }: RowResult): boolean {
  return evalCase.error !== undefined || scores.some((score) => ['bad', 'failed'].includes(toneOf(score)));
}

function toneOf(score: Score): string {
  if (score.status !== 'scored') return score.status;
  return score.passed === undefined ? 'plain' : score.passed ? 'good' : 'bad';
}

function section(title: string, { header, rows, notes }: Sheet): Html {
  const body = rows.map((cells) => html`<tr>${cells.map((cell) => html`<td>${cell}</td>`)}</tr>`);
  const table = html`<table><tr>${header.map((cell) => html`<th>${cell}</th>`)}</tr>${body}</table>`;
  return html`<h2>${title}</h2><div class="scroll">${rows.length > 0 && table}</div>${notes.map((note) => html`<p>${note}</p>`)}`;
}

function caseView(answers: Answer[]): Html {
  const { id, prompt, reference, conversation_history } = (answers[0] as Answer).evalCase;
  const history = conversation_history.map((turn) => `${turn.role}: ${textOf(turn)}`);
  return html`<details>
<summary><span dir="auto">${cutText(textOf(prompt) || id, 160)}</span>${answers.map(badges)}</summary>
<dl>${field('Id', id)}${field('History', history)}
${field('Prompt', textOf(prompt))}${field('Reference', textOf(reference))}</dl>
<div class="answers">${answers.map(answerView)}</div>
</details>`;
}

function badges({ name, evalCase, scores }: Answer): Html {
  const shown = scores.filter(({ status }) => status !== 'skipped');
  const error = evalCase.error !== undefined && html`<span class="badge failed">error</span>`;
  return html`<span class="badges">${name && html`<b>${name}</b>`}${error}${shown.map(badge)}</span>`;
}

function badge(score: Score): Html {
  const mark = { good: '✓ ', bad: '✗ ' }[toneOf(score)];
  const value = score.status === 'scored' ? figure(score.value) : score.status;
  return html`<span class="badge ${toneOf(score)}">${mark}${score.metric} ${value}</span>`;
}

function answerView({ name, evalCase, scores }: Answer): Html {
  const verdicts = scores.map((score) => {
    const why = score.status === 'scored' ? score.explanation : score.reason;
    const details = score.details !== undefined && cutText(JSON.stringify(score.details, null, 2), MAX_TEXT);
    const evidence = details && html`<details><summary>Evidence</summary><pre>${details}</pre></details>`;
    return html`<dt>${badge(score)}</dt>${why && html`<dd dir="auto">${why}</dd>`}${evidence && html`<dd>${evidence}</dd>`}`;
  });
  return html`<section>${name && html`<h3>${name}</h3>`}<dl>${field('Error', evalCase.error ?? '')}
${field('System', textOf(evalCase.system_instruction))}${field('Response', textOf(evalCase.response))}${field(
  'Context',
  evalCase.context.map(({ text }) => text),
)}
${field('Tool calls', toolLines(evalCase))}${verdicts}</dl></section>`;
}

function toolLines({ intermediate_events }: EvalCase): string[] {
  return toolCallsOf(intermediate_events).map(
    ({ name, args, result }) =>
      `${name}(${jsonText(args)})${result ? ` → ${result.error ?? jsonText(result.response)}` : ''}`,
  );
}

function field(name: string, texts: string | string[]): Html | false {
  const all = [texts].flat().filter(Boolean);
  const items = all.slice(0, MAX_ITEMS).map((text) => html`<dd dir="auto">${cutText(text, MAX_TEXT)}</dd>`);
  const more = all.length > MAX_ITEMS && html`<dd>and ${all.length - MAX_ITEMS} more</dd>`;
  return all.length > 0 && html`<dt>${name}</dt>${items}${more}`;
}

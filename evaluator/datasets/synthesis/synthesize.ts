import { z } from 'zod';
import type { EvalCase } from '../../../model/eval-case.ts';
import type { ScoreUsage } from '../../../model/score.ts';
import { messageOf } from '../../../model/text.ts';
import type { Remember } from '../../judge/cache.ts';
import { addCall, type Models } from '../../judge/lending.ts';
import type { Loan } from '../../judge/loan.ts';
import { ModelError } from '../../judge/model-error.ts';
import { casesOf } from '../read.ts';
import type { SourceDocument } from './document.ts';
import { passagesOf } from './passages.ts';

/** A passage, with where it begins. */
export type Excerpt = { text: string; file: string; page?: number };

export type Writer = { judge: NonNullable<Models['judge']>; remember: Remember };

/** `failures` are the excerpts that gave no questions because the model failed, each counted from 1. */
export type Synthesis = { cases: EvalCase[]; failures: { number: number; reason: string }[]; usage: ScoreUsage };

type Options = { questions: number; signal: AbortSignal; onExcerpt(): void };

const schema = z.object({ questions: z.array(z.object({ question: z.string(), answer: z.string() })) });

function instructionsFor(count: number): string {
  return `Write test questions for an assistant that answers from a set of documents. <passage> is part of one of them.
Write ${count === 1 ? 'one question' : `up to ${count} questions, each on a different fact,`} that a real user might ask and that the passage fully answers.
The user has not seen the passage: name the subject in the question, and never refer to "the text", "the passage" or "the document".
Do not give the answer away in the question, and avoid questions that yes or no would settle.
For each, give the correct answer in a sentence or two, using only what the passage says. Write in the passage's language.
If the passage holds nothing worth asking about, as a table of contents or an index does not, give an empty list.`;
}

export function excerptsOf({ name, text, pageStarts }: SourceDocument, size: number, overlap: number): Excerpt[] {
  let page = 0;
  return passagesOf(text, size, overlap).map((passage) => {
    while ((pageStarts[page] ?? Number.POSITIVE_INFINITY) <= passage.start) page++;
    return { text: passage.text, file: name, page: page || undefined };
  });
}

/** Has a model write questions and references for every excerpt. What it wrote is kept whatever else fails. */
export async function synthesize(
  excerpts: Excerpt[],
  { judge, remember }: Writer,
  options: Options,
): Promise<Synthesis> {
  const usage: ScoreUsage = { model: judge.settings.name, calls: 0, input: 0, output: 0, costUsd: 0 };
  const hopeless = new AbortController();
  const signal = AbortSignal.any([options.signal, hopeless.signal]);
  const instructions = instructionsFor(options.questions);

  async function ask({ text }: Excerpt): Promise<z.infer<typeof schema>> {
    const loan: Loan = {
      borrower: { metric: 'synthesis', version: '1' },
      remember,
      options: { signal, afterCall: (actual) => addCall(usage, actual) },
      exchanges: [],
      cuts: [],
    };
    try {
      return await judge.ask({ instructions, data: { passage: text }, schema }, loan);
    } catch (error) {
      // Every other call would fail in the same way.
      if (error instanceof ModelError && ['auth', 'unconfigured'].includes(error.failure)) hopeless.abort(error);
      throw signal.aborted ? signal.reason : error;
    } finally {
      options.onExcerpt();
    }
  }

  const outcomes = await Promise.allSettled(excerpts.map(ask));
  const failures: Synthesis['failures'] = [];
  // Passages overlap, so a question can come twice.
  const rows = new Map<string, unknown>();
  for (const [index, outcome] of outcomes.entries()) {
    const { text, file, page } = excerpts[index] as Excerpt;
    if (outcome.status === 'rejected') failures.push({ number: index + 1, reason: messageOf(outcome.reason) });
    const written = outcome.status === 'fulfilled' ? outcome.value.questions.slice(0, options.questions) : [];
    for (const { question, answer } of written) {
      const [input, reference] = [question, answer].map((words) => unescapeText(words).trim());
      if (!input || !reference || rows.has(input.toLowerCase())) continue;
      rows.set(input.toLowerCase(), { input, reference, source_passage: text, source_file: file, source_page: page });
    }
  }
  return { cases: casesOf([...rows.values()]), failures, usage };
}

/** The model was shown brackets escaped, and may copy them so. */
function unescapeText(text: string): string {
  return text.replaceAll('&lt;', '<').replaceAll('&#91;', '[');
}

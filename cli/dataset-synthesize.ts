import { type Command, InvalidArgumentError } from 'commander';
import type { Synthesis, Writer } from '../evaluator/datasets/synthesis/synthesize.ts';
import { startProgress } from './common/progress.ts';
import { untilStopped } from './common/until-stopped.ts';

type Flags = { output?: string; format?: string; model?: string; config?: string } & Record<
  'questions' | 'chunkSize' | 'overlap',
  number
>;

export function addDatasetSynthesize(program: Command): void {
  program
    .command('dataset:synthesize')
    .description('have a model write questions and references from documents, as input for eval:flow')
    .argument('<files...>', 'PDF, Markdown or text files')
    .option('-o, --output <file>', 'where to write (default: standard output)')
    .option('--format <format>', "any of dataset:convert's (default: by the output's extension, or genkit)")
    .option('--model <name>', 'the model that writes, as provider/model (default: the judge)')
    .option('--questions <count>', 'the most to write for each chunk', between(1, 20), 2)
    .option('--chunk-size <characters>', 'the most text in a chunk', between(100, 50_000), 2000)
    .option('--overlap <characters>', 'about how much of a chunk the next repeats', between(0, 25_000), 200)
    .option('--config <file>', 'the config file (default: tracegrade.config.ts, if there is one)')
    .action(run);
}

function between(least: number, most: number): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
    throw new InvalidArgumentError(`It must be a whole number from ${least} to ${most}.`);
  };
}

async function run(files: string[], flags: Flags): Promise<void> {
  const { UserError } = await import('../model/errors.ts');
  const { writeOutput } = await import('../evaluator/datasets/output.ts');
  const { readDocument } = await import('../evaluator/datasets/synthesis/document.ts');
  const { excerptsOf, synthesize } = await import('../evaluator/datasets/synthesis/synthesize.ts');
  const { formatNamed, formatOfPath, writeDataset } = await import('../evaluator/datasets/write.ts');
  const format = formatNamed(flags.format ?? formatOfPath(flags.output) ?? 'genkit').name;
  const writer = await chooseWriter(flags);
  const documents = await Promise.all(files.map(readDocument));
  for (const { name, blankPages } of documents) {
    if (blankPages.length > 0) console.error(`${name} has no text on these pages: ${blankPages.join(', ')}`);
  }
  const excerpts = documents.flatMap((document) => excerptsOf(document, flags.chunkSize, flags.overlap));

  // The output is opened first, so that nothing is paid for that cannot be saved.
  await writeOutput(flags.output, chunks());

  async function* chunks(): AsyncIterable<Uint8Array | string> {
    const stopping = new AbortController();
    untilStopped().then(() => stopping.abort(new Error('Interrupted.')));
    const progress = startProgress('Writing questions', excerpts.length);
    const options = { questions: flags.questions, signal: stopping.signal, onExcerpt: progress.advance };
    const result = await synthesize(excerpts, writer, options).finally(progress.stop);
    report(result, excerpts.length);
    if (result.cases.length === 0) throw new UserError('The model wrote no questions, so nothing was saved.');
    yield* writeDataset(result.cases, format);
  }
}

async function chooseWriter({ model, config: file }: Flags): Promise<Writer> {
  const { UserError } = await import('../model/errors.ts');
  const { messageOf } = await import('../model/text.ts');
  const { createModels } = await import('../evaluator/judge/models.ts');
  const { loadConfig } = await import('../server/config.ts');
  const config = await loadConfig(file);
  try {
    const { judge, remember } = createModels(config, {
      env: { ...process.env, ...(model && { TRACEGRADE_JUDGE: model }) },
    });
    if (judge) return { judge, remember };
  } catch (cause) {
    throw new UserError(messageOf(cause), 400, { cause });
  }
  throw new UserError('Name a model with --model, such as openai/gpt-4o-mini, or configure a judge.');
}

function report({ cases, failures, usage }: Synthesis, chunks: number): void {
  const byReason = new Map<string, number[]>();
  for (const { number, reason } of failures) byReason.get(reason)?.push(number) ?? byReason.set(reason, [number]);
  for (const [reason, numbers] of byReason) {
    const more = numbers.length > 10 ? ` and ${numbers.length - 10} more` : '';
    console.error(`Chunk ${numbers.slice(0, 10).join(', ')}${more} failed: ${reason}`);
  }
  const cost = usage.costUsd === null ? '' : `, for $${usage.costUsd.toFixed(4)}`;
  console.error(
    `${usage.model} wrote ${cases.length} questions from ${chunks - failures.length} of ${chunks} chunks${cost}.`,
  );
  if (failures.length > 0) process.exitCode = 1;
}

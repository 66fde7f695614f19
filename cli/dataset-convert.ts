import type { Command } from 'commander';
import { untilStopped } from './common/until-stopped.ts';

type Flags = { format?: string; output?: string };

export function addDatasetConvert(program: Command): void {
  program
    .command('dataset:convert')
    .description('read dataset files of any supported shape and write them in one format')
    .argument('<sources...>', 'paths, - for standard input, or https://, gs:// or bq:// addresses')
    .option(
      '--format <format>',
      "cases, genkit, vertex, gemini, openai, csv or parquet (default: by the output's extension, or cases)",
    )
    .option('-o, --output <file>', 'where to write (default: standard output)')
    .action(convert);
}

async function convert(sources: string[], { format, output }: Flags): Promise<void> {
  // An exit, unlike death by a signal, removes the unfinished file.
  untilStopped().then(() => process.exit(130));
  const { writeOutput } = await import('../evaluator/datasets/output.ts');
  const { readDataset } = await import('../evaluator/datasets/read.ts');
  const { formatOfPath, writeDataset } = await import('../evaluator/datasets/write.ts');
  await writeOutput(output, writeDataset(readDataset(sources), format ?? formatOfPath(output) ?? 'cases'));
}

import type { Command } from 'commander';
import { addServerOptions, type ServerChoice, withServer } from './common/with-server.ts';

type Flags = ServerChoice & { format?: string; output?: string };

export function addDatasetExport(program: Command): void {
  const command = program
    .command('dataset:export')
    .description('write a stored dataset as a file')
    .argument('<dataset>', 'NAME, or NAME@VERSION for an earlier version')
    .option(
      '--format <format>',
      "cases, genkit, vertex, gemini, openai, csv or parquet (default: by the output's extension, or cases)",
    )
    .option('-o, --output <file>', 'where to write (default: standard output)');
  addServerOptions(command).action(exportDataset);
}

async function exportDataset(dataset: string, flags: Flags): Promise<void> {
  const { writeOutput } = await import('../evaluator/datasets/output.ts');
  const { formatOfPath } = await import('../evaluator/datasets/write.ts');
  const { splitVersion } = await import('./evaluation/source.ts');
  const { name, version } = splitVersion(dataset);
  const query = { version, format: flags.format ?? formatOfPath(flags.output) };
  await withServer(flags, async ({ client }) => {
    const { body } = await client.downloadDataset({ params: { name }, query });
    await writeOutput(flags.output, body ?? []);
  });
}

import { type Command, Option } from 'commander';
import { addServerOptions, type ServerChoice, withServer } from './common/with-server.ts';

type Flags = ServerChoice & {
  name?: string;
  type?: 'flow' | 'model';
  target?: string;
  replace?: boolean;
  json?: boolean;
};

export function addDatasetImport(program: Command): void {
  const command = program
    .command('dataset:import')
    .description('store the rows of dataset files as the next version of a dataset: all of them, or none')
    .argument(
      '<sources...>',
      'paths, -, https://, gs:// or bq:// addresses, or the id of a dataset in .genkit/datasets',
    )
    .option('--name <name>', "of the stored dataset, which is created if need be (default: the file's name)")
    .addOption(new Option('--type <type>', 'of a new dataset (default: flow)').choices(['flow', 'model']))
    .option('--target <name>', "a target in the server's config, whose schemas the rows must fit")
    .option(
      '--replace',
      'drop the examples that are there, where by default rows are added or replace those with their id',
    )
    .option('--json', 'print the new version as JSON');
  addServerOptions(command).action(importDataset);
}

async function importDataset(given: string[], flags: Flags): Promise<void> {
  const { parse } = await import('node:path');
  const { readDataset } = await import('../evaluator/datasets/read.ts');
  const { writeDataset } = await import('../evaluator/datasets/write.ts');
  const { datasetNameSchema } = await import('../model/api/datasets.ts');
  const { parseOrThrow } = await import('../model/errors.ts');
  const { counted } = await import('../evaluator/runs/summary-text.ts');
  const { genkitDatasetFile, isStoredName } = await import('./evaluation/source.ts');
  const sources = given.map((source) => (isStoredName(source) && genkitDatasetFile(source)) || source);
  const name = parseOrThrow(
    datasetNameSchema,
    flags.name ?? parse(sources[0] ?? '').name,
    'The dataset needs a --name',
  );
  const { type, target, replace } = flags;

  const chunks = writeDataset(readDataset(sources), 'cases')[Symbol.asyncIterator]();
  // Most faults show at once, and then no server need start.
  let first: IteratorResult<Uint8Array | string> | undefined = await chunks.next();
  let fault: unknown;
  const body = new ReadableStream<Uint8Array>({
    async pull(controller) {
      try {
        const { done, value } = first ?? (await chunks.next());
        first = undefined;
        if (done) controller.close();
        else controller.enqueue(Buffer.from(value));
      } catch (error) {
        fault = error;
        // A line that is no JSON makes the server refuse the whole upload, and clear up before it answers.
        controller.enqueue(Buffer.from('{"unfinished":\n'));
        controller.close();
      }
    },
  });
  await withServer(flags, async ({ client }) => {
    const query = { filename: `${name}.jsonl`, type, target, replace };
    const change = await client
      .uploadDataset({ params: { name }, query, body })
      .catch((error) => Promise.reject(fault ?? error));
    const { version, size, added, changed, removed } = change;
    const line = `${name} is at version ${version}, with ${counted(size, 'example')}: ${added} added, ${changed} changed, ${removed} removed.`;
    console.log(flags.json ? JSON.stringify({ name, ...change }) : line);
  });
}

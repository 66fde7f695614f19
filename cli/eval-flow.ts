import type { Command } from 'commander';
import { addTargetOptions, jsonArgument, type TargetFlags, withTarget } from './common/with-target.ts';
import { addEvaluationOptions, type EvaluationFlags } from './evaluation/evaluation-options.ts';

type Flags = EvaluationFlags & TargetFlags & { input?: string };

export function addEvalFlow(program: Command): void {
  const command = program
    .command('eval:flow')
    .description('run a flow on a dataset, and score what it did')
    .argument('<flow>', 'a flow, a target in the config, provider/model or an http(s) address')
    .argument('[rows]', 'in place of --input: a list of inputs, or of rows with an `input`, as JSON')
    .option(
      '--input <dataset>',
      'a file, an address, a stored dataset (NAME or NAME@VERSION) or one in .genkit/datasets',
    );
  addTargetOptions(addEvaluationOptions(command)).action((name, rows) => run(name, rows, command.optsWithGlobals()));
}

async function run(name: string, rows: string | undefined, flags: Flags): Promise<void> {
  const { UserError } = await import('../model/errors.ts');
  const { inlineSource, openSource } = await import('./evaluation/source.ts');
  const { evaluate } = await import('./evaluation/evaluate.ts');
  const { withOwnTraces } = await import('./evaluation/own-rules.ts');
  const { withStore } = await import('./evaluation/store.ts');
  const { input } = flags;
  if ((rows === undefined) === (input === undefined)) throw new UserError('Give either --input or the rows as JSON.');
  const inline = rows === undefined ? undefined : inlineSource(await jsonArgument(rows, 'The rows argument'));
  await withStore(flags, input ? [input] : [], async (store, config) => {
    // Before the app starts, so that a missing file is reported at once.
    const source = inline ?? (await openSource([input ?? ''], store, { again: true }));
    await withOwnTraces(store, config, flags, (traces) =>
      withTarget(name, flags, { config, traces }, ({ signal, ...inference }) => {
        const plugins = inference.target.metrics ?? [];
        return evaluate({ flags, config, store, plugins, inference, signal, openSource: async () => source });
      }),
    );
  });
}

import type { Command } from 'commander';
import { type AppFlags, addAppOptions } from './common/app-options.ts';
import { addServerOptions, type ServerChoice } from './common/with-server.ts';
import { interruption, withPluginMetrics } from './common/with-target.ts';
import { addEvaluationOptions, type EvaluationFlags } from './evaluation/evaluation-options.ts';

type Flags = EvaluationFlags & ServerChoice & AppFlags;

export function addEvalRun(program: Command): void {
  const command = program
    .command('eval:run')
    .description('score rows that have their responses already')
    .argument('<dataset...>', 'files, - for standard input, https://, gs:// or bq:// addresses, or a stored dataset');
  addAppOptions(addServerOptions(addEvaluationOptions(command))).action((sources) =>
    run(sources, command.optsWithGlobals()),
  );
}

async function run(sources: string[], flags: Flags): Promise<void> {
  const { evaluate } = await import('./evaluation/evaluate.ts');
  const { openSource } = await import('./evaluation/source.ts');
  const { withStore } = await import('./evaluation/store.ts');
  await withStore(flags, sources, (store, config) =>
    withPluginMetrics(flags, undefined, async (plugins) => {
      const signal = await interruption();
      await evaluate({ flags, config, store, plugins, signal, openSource: (need) => openSource(sources, store, need) });
    }),
  );
}

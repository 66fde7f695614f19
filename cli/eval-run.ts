import type { Command } from 'commander';
import { type AppFlags, addAppOptions } from './app-options.ts';
import { addEvaluationOptions, type EvaluationFlags } from './evaluation-options.ts';
import { addServerOptions, type Connection, hasServer, type ServerChoice, withServer } from './with-server.ts';
import { interruption, withPluginMetrics } from './with-target.ts';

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
  const { loadConfig } = await import('../server/config.ts');
  const { isStoredName, openSource } = await import('./evaluation/source.ts');
  const { evaluate, mayCostMoney } = await import('./evaluation/evaluate.ts');
  const config = await loadConfig(flags.config);
  await withPluginMetrics(flags, undefined, async (plugins) => {
    const paid = mayCostMoney(flags, config, plugins);
    async function runWith(connection?: Connection): Promise<void> {
      const surveyed = paid || !flags.evaluators;
      const source = await openSource(sources, { client: connection?.client, again: surveyed });
      await evaluate({ flags, config, connection, source, plugins, surveyed, signal: await interruption() });
    }
    // An embedded database takes seconds and hundreds of megabytes to start, which free metrics can do without.
    const needsServer = paid || flags.resume || sources.some(isStoredName) || (await hasServer(flags, config));
    await (needsServer ? withServer(flags, runWith, config) : runWith());
  });
}

import type { Command } from 'commander';
import type { ServerChoice } from './common/with-server.ts';

export function addRestore(program: Command): void {
  program
    .command('restore')
    .description('load a backup into a new data folder or an empty Postgres database')
    .argument('<file>')
    .option('--data <folder>', 'the folder for the embedded database (default: .tracegrade)')
    .option('--database-url <url>', 'a Postgres database to use instead')
    .option('--config <file>', 'the config file (default: tracegrade.config.ts, if there is one)')
    .action(restore);
}

async function restore(file: string, flags: Omit<ServerChoice, 'url' | 'key'>): Promise<void> {
  const { createReadStream } = await import('node:fs');
  const { resolve } = await import('node:path');
  const { loadConfig } = await import('../server/config.ts');
  const { resolveOptions } = await import('../server/options.ts');
  const { decodeBackup } = await import('../store/backup/file.ts');
  const { restoreBackup } = await import('../store/backup/restore.ts');
  const { data, databaseUrl } = resolveOptions(flags, await loadConfig(flags.config));
  // A folder that is named outright is meant, whatever database the environment names.
  const url = flags.data ? flags.databaseUrl : databaseUrl;
  await restoreBackup(await decodeBackup(createReadStream(file), file), url ? { url } : { folder: resolve(data) });
  console.log(`Restored ${file} into ${url ? 'Postgres' : data}.`);
}

import type { Command } from 'commander';
import { untilStopped } from './common/until-stopped.ts';
import { addServerOptions, hasServer, type ServerChoice, withServer } from './common/with-server.ts';

export function addBackup(program: Command): void {
  const command = program
    .command('backup')
    .description('save the whole database to a file, also while the server runs')
    .argument('<file>');
  addServerOptions(command).action(backup);
}

async function backup(file: string, flags: ServerChoice): Promise<void> {
  const { existsSync } = await import('node:fs');
  const { open, rename, rm, writeFile } = await import('node:fs/promises');
  const { UserError } = await import('../model/errors.ts');
  const { messageOf } = await import('../model/text.ts');
  const { loadConfig } = await import('../server/config.ts');
  const { resolveOptions } = await import('../server/options.ts');
  const config = await loadConfig(flags.config);
  const { data } = resolveOptions({ data: flags.data }, config);
  // Otherwise a mistyped folder would replace a good backup with that of an empty database.
  if (!(await hasServer(flags, config)) && !existsSync(`${data}/postgres`)) {
    throw new UserError(`there is no database in ${data}`);
  }
  const stopping = new AbortController();
  void untilStopped().then(() => stopping.abort());
  const draft = `${file}.${process.pid}.part`;
  const output = await open(draft, 'wx', 0o600);
  try {
    await withServer(
      flags,
      async ({ client }) => {
        const { body } = await client.getBackup({ signal: stopping.signal });
        await writeFile(output, body ?? []).catch((error) => {
          throw new UserError(`the backup broke off, and ${file} was not written: ${messageOf(error)}`);
        });
      },
      config,
    );
    await output.sync();
    await output.close();
    await rename(draft, file);
  } finally {
    await output.close();
    await rm(draft, { force: true });
  }
  console.log(`Saved ${file}.`);
}

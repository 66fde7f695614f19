import type { Command } from 'commander';
import { addServerOptions, type ServerChoice, withServer } from './common/with-server.ts';

export function addKeysRevoke(program: Command): void {
  const command = program
    .command('keys:revoke')
    .description('revoke an API key, and end its dashboard sign-ins')
    .argument('<name>', 'as keys:list shows it');
  addServerOptions(command).action(revoke);
}

async function revoke(name: string, choice: ServerChoice): Promise<void> {
  await withServer(choice, ({ client }) => client.revokeKey({ params: { name } }));
  console.log(`The key "${name}" is revoked.`);
}

import type { Command } from 'commander';
import { addServerOptions, type ServerChoice, withServer } from './common/with-server.ts';

export function addKeysList(program: Command): void {
  const command = program.command('keys:list').description('list the API keys').option('--json', 'print JSON');
  addServerOptions(command).action(list);
}

async function list({ json, ...choice }: ServerChoice & { json?: boolean }): Promise<void> {
  const { keys } = await withServer(choice, ({ client }) => client.listKeys());
  if (json) return console.log(JSON.stringify(keys, null, 2));
  if (keys.length === 0) return console.log('There are no keys. Make one with `tracegrade keys:create`.');
  const width = keys.reduce((widest, { name }) => Math.max(widest, name.length), 0);
  for (const { name, role, hint, createdAt, revokedAt } of keys) {
    const dates = `made ${createdAt.slice(0, 10)}${revokedAt ? `, revoked ${revokedAt.slice(0, 10)}` : ''}`;
    console.log(`${name.padEnd(width)}  ${role.padEnd(6)}  ${hint}…  ${dates}`);
  }
}

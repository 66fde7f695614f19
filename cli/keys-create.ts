import { type Command, Option } from 'commander';
import { KEY_ROLES, type KeyRole } from '../model/api/route.ts';
import { addServerOptions, type ServerChoice, withServer } from './common/with-server.ts';

export function addKeysCreate(program: Command): void {
  const command = program
    .command('keys:create')
    .description('make an API key and print it, this once')
    .argument('<name>', 'who or what it is for')
    .addOption(new Option('--role <role>', 'what it may do').choices(KEY_ROLES).makeOptionMandatory());
  addServerOptions(command).action(create);
}

function create(name: string, { role, ...choice }: ServerChoice & { role: KeyRole }): Promise<void> {
  return withServer(choice, async ({ client }) => {
    const isFirst = (await client.listKeys()).keys.length === 0;
    console.log((await client.createKey({ body: { name, role } })).key);
    console.error(`This is the ${role} key "${name}". Keep it now: it cannot be shown again.`);
    if (isFirst) console.error('From now on, apps and the dashboard need a key, on this machine too.');
  });
}

import type { Command } from 'commander';
import type { Client } from '../../model/api/client.ts';
import type { Config } from '../../server/config.ts';

export type ServerChoice = { url?: string; key?: string; data?: string; databaseUrl?: string; config?: string };

/** `temporary`: the server was started for this command. */
export type Connection = { temporary: boolean; client: Client; url: string; key: string | undefined; config: Config };

export function addServerOptions(command: Command): Command {
  return command
    .option('--url <url>', 'the server to use (default: TRACEGRADE_URL, or the one that holds --data)')
    .option('--key <key>', "the server's API key (default: TRACEGRADE_KEY)")
    .option('--data <folder>', 'the embedded database to use when there is no --url (default: .tracegrade)')
    .option('--database-url <url>', 'a Postgres database to use instead')
    .option('--config <file>', 'the config file (default: tracegrade.config.ts, if there is one)');
}

/** Calls `run` against the server at `--url`, else the one that holds the data folder, else one started for it. */
export async function withServer<T>(
  choice: ServerChoice,
  run: (connection: Connection) => Promise<T>,
  loaded?: Config,
): Promise<T> {
  const { createClient } = await import('../../model/api/client.ts');
  const { loadConfig } = await import('../../server/config.ts');
  const config = loaded ?? (await loadConfig(choice.config));
  const runAt = (url: string, key = choice.key ?? process.env.TRACEGRADE_KEY, temporary = false): Promise<T> =>
    run({ client: createClient({ url, key }), url, key, config, temporary });
  const given = givenUrl(choice);
  if (given) return runAt(given);

  const { resolveOptions } = await import('../../server/options.ts');
  const options = resolveOptions(
    {
      data: choice.data,
      databaseUrl: choice.databaseUrl,
      port: 0,
      grpcPort: 0,
      host: 'localhost',
      roles: 'collector,evaluator,api',
    },
    config,
  );
  const { findHolder } = await import('../../server/holder.ts');
  const holder = options.databaseUrl ? undefined : await findHolder(options.data);
  if (holder) return runAt(holder.url, choice.key ?? holder.key);

  const { startServer } = await import('../../server/start.ts');
  const server = await startServer({ options, config, temporary: true });
  try {
    return await runAt(server.owner.url, server.owner.key, true);
  } finally {
    await server.stop();
  }
}

export function givenUrl({ url, data, databaseUrl }: ServerChoice): string | undefined {
  return url ?? (data || databaseUrl ? undefined : process.env.TRACEGRADE_URL);
}

/** Whether `withServer` would do without starting an embedded database. */
export async function hasServer(choice: ServerChoice, config: Config): Promise<boolean> {
  if (givenUrl(choice)) return true;
  const { resolveOptions } = await import('../../server/options.ts');
  const { data, databaseUrl } = resolveOptions({ data: choice.data, databaseUrl: choice.databaseUrl }, config);
  return Boolean(databaseUrl ?? (await (await import('../../server/holder.ts')).findHolder(data)));
}

import type { ConfigFile } from '../../model/api/config-files.ts';
import type { Connection } from './with-server.ts';

/** Warns if the server started with other config files than the user's, or with earlier versions of them. */
export async function warnOfOtherConfig({ client, url, config }: Connection): Promise<void> {
  const { files } = await client.listConfigFiles();
  const own = config.sources;
  const all = (key: keyof ConfigFile, list: ConfigFile[]): string => list.map((item) => item[key]).join(' and ');
  if (all('hash', files) === all('hash', own)) return;
  const theirs = all('file', files) || 'no config file';
  if (own.length === 0) return console.error(`The server at ${url} applies its own config, ${theirs}.`);
  const changed = own.filter(({ hash }, index) => hash !== files[index]?.hash);
  const difference =
    theirs === all('file', own)
      ? `another version of ${all('file', changed)}`
      : `${theirs}, not with ${all('file', own)}`;
  console.error(`warning: the server at ${url} runs with ${difference}.`);
  console.error('It applies its own rules, not yours. To apply yours, restart it with your config and run this again.');
}

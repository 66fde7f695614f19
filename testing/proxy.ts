import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { onTestFinished } from 'vitest';

/** Stands between a server and its Postgres for one test, as a network that can fail. */
export async function startProxy(databaseUrl) {
  const direct = new URL(databaseUrl);
  const links = new Set();
  let [away, lastWords] = [false, undefined];
  const server = createServer((client) => {
    if (away) return client.destroy();
    const link = { ends: [client, connect(Number(direct.port || 5432), direct.hostname)], silent: false };
    links.add(link);
    for (const [from, to] of [link.ends, link.ends.toReversed()]) {
      from.setNoDelay().on('error', () => {});
      from.on('close', () => link.silent || to.destroy());
      from.on('data', (bytes) => {
        if (link.silent) return;
        to.write(bytes);
        if (lastWords && bytes.includes(lastWords.text)) lastWords.heard();
      });
    }
  });
  const cut = () => {
    away = true;
    for (const { ends } of links) for (const end of ends) end.destroy();
  };
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    cut();
    server.close();
  });
  return {
    url: Object.assign(new URL(direct), { host: `127.0.0.1:${server.address().port}` }).href,
    /** Closes all connections, and refuses new ones until `mend`. */
    cut,
    mend: () => {
      away = false;
    },
    /** Once `text` has passed, the open connections carry nothing more, and neither end is told. New ones work. */
    silenceAfter: (text) =>
      new Promise((resolve) => {
        const heard = () => {
          lastWords = undefined;
          for (const link of links) link.silent = true;
          resolve();
        };
        lastWords = { text, heard };
      }),
  };
}

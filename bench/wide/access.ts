import { createClient } from '../../model/api/client.ts';
import { millisecondsOf } from '../harness/figures.ts';
import { type Server, startCli } from '../harness/server.ts';
import { download, type Times } from './growth.ts';
import type { Stock } from './stock.ts';

/** Keys and signing in. To be called last: from its first key on, the server lets nobody in without one. */
export async function timeAccess({ api, url }: Server, stock: Stock): Promise<Times['ms']> {
  const { key } = await api.createKey({ body: { name: 'owner', role: 'admin' } });
  const owner = createClient({ url, key });
  const command = (...args: string[]): Promise<number> =>
    millisecondsOf(() => startCli(stock, [...args, `--url=${url}`, `--key=${key}`]).finished());
  let cookie = '';
  const post = async (path: string, headers: Record<string, string>): Promise<void> => {
    const answer = fetch(url + path, { method: 'POST', headers });
    await download(answer);
    cookie = (await answer).headers.get('set-cookie')?.split(';')[0] ?? '';
  };
  return {
    '`keys:create`': await command('keys:create', 'app', '--role=ingest'),
    '`keys:revoke`': await command('keys:revoke', 'app'),
    '`POST /api/tickets`': await millisecondsOf(() => owner.createTicket()),
    '`POST /api/sign-in`': await millisecondsOf(() => post('/api/sign-in', { authorization: `Bearer ${key}` })),
    '`POST /api/sign-out`': await millisecondsOf(() => post('/api/sign-out', { cookie, origin: url })),
  };
}

import { request as httpRequest } from 'node:http';
import { request as httpsRequest } from 'node:https';
import { MessageChannel, receiveMessageOnPort, Worker } from 'node:worker_threads';
import type { Destination } from './environment.ts';
import { PATIENCE_MS, RETRYABLE_STATUSES } from './outbox.ts';

export type Post = { url: string; body: string | Uint8Array };

/** Posts JSON. An error's `code` is the status or the network's error code. */
export function post({ url, body }: Post, { headers, tls, timeoutMs }: Destination): Promise<void> {
  return new Promise((resolve, reject) => {
    const options = { ...tls, method: 'POST', headers: { ...headers, 'content-type': 'application/json' } };
    const send = url.startsWith('https') ? httpsRequest : httpRequest;
    const request = send(url, { ...options, timeout: timeoutMs }, (response) => {
      const code = response.resume().statusCode ?? 0;
      if (code < 300) resolve();
      else reject(Object.assign(new Error(response.statusMessage), { code }));
    });
    request.on('timeout', () => request.destroy(new Error('Request timed out')));
    request.on('error', reject).end(body);
  });
}

// Source text, not a file, so that it survives bundling.
// `progress` holds the number of posts accepted, whether it has stopped, and the number of changes to either.
const SENDER = `
const { posts, options, retryable, progress, errors } = require('node:worker_threads').workerData;
const send = ({ url, body }) => new Promise((resolve, reject) => {
  require(url.startsWith('https') ? 'node:https' : 'node:http')
    .request(url, options, (response) => resolve(response.resume().statusCode)).on('error', reject).end(body);
});
const report = (index) => { Atomics.add(progress, index, 1); Atomics.add(progress, 2, 1); Atomics.notify(progress, 2); };
(async () => {
  for (const post of posts) {
    let status;
    while (retryable.includes(status = await send(post))) await new Promise((resolve) => setTimeout(resolve, 1000));
    if (status < 300) report(0);
    else errors.postMessage('status ' + status);
  }
})().catch((error) => errors.postMessage(error.code ?? error.message)).finally(() => report(1));
`;

/**
 * Posts from another thread while this one waits, which is the only way to send once `process.exit()` or an uncaught
 * error has stopped the event loop. Throws unless everything was accepted.
 */
export function postBlocking(posts: Post[], { headers, tls }: Destination): void {
  const progress = new Int32Array(new SharedArrayBuffer(12));
  const options = {
    ca: tls.ca?.toString(),
    cert: tls.cert?.toString(),
    key: tls.key?.toString(),
    method: 'POST',
    headers: { ...headers, 'content-type': 'application/json' },
  };
  const { port1, port2 } = new MessageChannel();
  const workerData = { posts, options, retryable: RETRYABLE_STATUSES, progress, errors: port2 };
  // Without the app's flags, which may preload its whole set-up again.
  const env = { ...process.env, NODE_OPTIONS: '' };
  new Worker(SENDER, { eval: true, workerData, transferList: [port2], execArgv: [], env }).unref();
  for (let reports = 0; Atomics.load(progress, 1) === 0; reports++) {
    if (Atomics.wait(progress, 2, reports, PATIENCE_MS) === 'timed-out') break;
  }
  if (Atomics.load(progress, 0) < posts.length) throw new Error(receiveMessageOnPort(port1)?.message ?? 'no answer');
}

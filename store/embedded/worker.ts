// The thread that runs PGlite. It lends its one session to each connection in turn, for a transaction at a time.
import { type MessagePort, parentPort, workerData } from 'node:worker_threads';
import { openPglite } from './pglite.ts';
import { type NewConnection, postJoined } from './port-socket.ts';
import type { ThreadReport } from './thread.ts';

type Request = { port: MessagePort; urgent: boolean; bytes: Uint8Array };

const ROLLBACK = Buffer.from('Q\0\0\0\x0drollback\0');
// Authentication is done, and the server is ready.
const WELCOME = Buffer.from('R\0\0\0\x08\0\0\0\0Z\0\0\0\x05I');
const [STARTUP, TERMINATE, IDLE] = [0, 'X'.charCodeAt(0), 'I'.charCodeAt(0)];

const report = (message: ThreadReport): void => parentPort?.postMessage(message);
const pglite = await openPglite(workerData, (crash) => {
  report({ crash });
  process.exit(1);
});
let queue: Request[] = [];
let owner: MessagePort | undefined;
let serving = false;

function accept({ connection: port, urgent }: NewConnection): void {
  port.on('message', (bytes: Uint8Array) => {
    if (bytes[0] === STARTUP) postJoined(port, [WELCOME]);
    else if (bytes[0] !== TERMINATE) enqueue({ port, urgent, bytes });
  });
  port.on('close', () => {
    queue = queue.filter((request) => request.port !== port);
    enqueue({ port, urgent: true, bytes: ROLLBACK });
  });
}

function enqueue(request: Request): void {
  queue.push(request);
  void serve();
}

async function serve(): Promise<void> {
  if (serving) return;
  serving = true;
  for (let request = takeNext(); request; request = takeNext()) {
    owner = (await answer(request)) === IDLE ? undefined : request.port;
  }
  serving = false;
}

/** Gives the last byte of the reply, which is the state of the transaction. */
async function answer({ port, bytes }: Request): Promise<number | undefined> {
  const reply: Uint8Array[] = [];
  let size = 0;
  const onRawData = (chunk: Uint8Array): void => {
    // A long reply leaves in pieces, so that it is never held here whole.
    if (size > 2 ** 20) {
      postJoined(port, reply.splice(0));
      size = 0;
    }
    reply.push(chunk.slice());
    size += chunk.length;
  };
  await pglite.execProtocolRawStream(bytes, { syncToFs: false, onRawData });
  postJoined(port, reply);
  return reply.at(-1)?.at(-1);
}

function takeNext(): Request | undefined {
  const at = owner
    ? queue.findIndex(({ port }) => port === owner)
    : Math.max(
        0,
        queue.findIndex(({ urgent }) => urgent),
      );
  return at < 0 ? undefined : queue.splice(at, 1)[0];
}

parentPort?.on('message', async (message: NewConnection | 'close') => {
  if (message !== 'close') return accept(message);
  await pglite.close();
  process.exit();
});
report('ready');

import { Duplex } from 'node:stream';
import { MessageChannel, type MessagePort } from 'node:worker_threads';

/** What a thread sends on its port to the embedded database. */
export type NewConnection = { connection: MessagePort; urgent: boolean };

/** Stands in for the TCP socket of `pg`. Each message that it sends is one whole request, since `pg` corks them. */
export class PortSocket extends Duplex {
  readonly #port: MessagePort;

  constructor(database: MessagePort, urgent: boolean) {
    super({ allowHalfOpen: false });
    const { port1, port2 } = new MessageChannel();
    database.postMessage({ connection: port2, urgent } satisfies NewConnection, [port2]);
    this.#port = port1;
    port1.on('message', (bytes: Uint8Array) => this.push(bytes)).on('close', () => this.destroy());
  }

  connect(): void {
    process.nextTick(() => this.emit('connect'));
  }
  setNoDelay(): void {}
  ref(): void {}
  unref(): void {}

  override _read(): void {}

  override _writev(chunks: { chunk: Buffer }[], done: () => void): void {
    postJoined(
      this.#port,
      chunks.map(({ chunk }) => chunk),
    );
    done();
  }

  override _final(done: () => void): void {
    this.#port.close();
    done();
  }

  override _destroy(error: Error | null, done: (error: Error | null) => void): void {
    this.#port.close();
    done(error);
  }
}

/** Answers as Postgres does while it recovers. */
export function refuseConnection({ connection }: NewConnection, reason: string): void {
  const message = Buffer.from(`E....SFATAL\0C57P03\0M${reason}\0\0`);
  message.writeInt32BE(message.length - 1, 1);
  connection.once('message', () => {
    postJoined(connection, [message]);
    connection.close();
  });
}

/** Hands the chunks over as one message, with one copy. */
export function postJoined(port: MessagePort, chunks: Uint8Array[]): void {
  const joined = Buffer.allocUnsafeSlow(chunks.reduce((size, chunk) => size + chunk.length, 0));
  let at = 0;
  for (const chunk of chunks) {
    joined.set(chunk, at);
    at += chunk.length;
  }
  port.postMessage(joined, [joined.buffer]);
}

import { createHash } from 'node:crypto';
import protobuf from 'protobufjs';
import type { Signal } from '../../otlp/schema.ts';
import type { Encoding } from '../encodings.ts';
import { type ExportRequest, encodeRequest } from '../load.ts';
import { type BatchOptions, batches, traffic, type WorkloadSpan } from '../workload.ts';
import { type Run, shared, sized } from './run.ts';

/** Encoded requests, and what they hold. */
export type Load = { requests: ExportRequest[]; traces: number; spans: number; bytes: number };
export type Batches = WorkloadSpan[][];

/** What a server is sent: first to warm it up, then against the clock. */
export type Phases<T> = { warmUp: T; timed: T };

export const TRACES = 20_000;

export function makeBatches(seed: string, options: BatchOptions): Batches {
  return batches(traffic(seed), options).batches;
}

export function loadOf(spans: Batches, encoding?: Encoding): Load {
  const requests = spans.map((batch) => encodeRequest(batch, encoding));
  return {
    requests,
    traces: new Set(spans.flat().map(({ traceId }) => traceId)).size,
    spans: requests.reduce((sum, request) => sum + request.spans, 0),
    bytes: requests.reduce((sum, { body }) => sum + body.length, 0),
  };
}

/** Fewer traces are the first of the same traffic. */
export function phasesOf({ seed }: Run, count: number): Phases<Batches> {
  return { warmUp: makeBatches(`${seed}/warm`, { count: Math.ceil(count / 10) }), timed: makeBatches(seed, { count }) };
}

export function mapPhases<T, U>({ warmUp, timed }: Phases<T>, map: (phase: T) => U): Phases<U> {
  return { warmUp: map(warmUp), timed: map(timed) };
}

export const spansOfRun = shared((run: Run) => phasesOf(run, sized(run.bench, TRACES)));
export const protobufOfRun = shared((run: Run) => mapPhases(spansOfRun(run), (spans) => loadOf(spans)));
export const jsonOfRun = shared((run: Run) => mapPhases(spansOfRun(run), (spans) => loadOf(spans, 'json')));

/** The field numbers of a span and of a log record. */
const FIELDS = { traces: { traceId: 1, times: [7, 8] }, logs: { traceId: 9, times: [1, 11] } };
/** Resources, their scopes, and their records. */
const PATH = [1, 2, 2];

export type Stamp = { salt: string; shiftMs?: number; signal?: Signal };

/** A copy of a protobuf request with other trace ids and times. It costs a hundredth of making new traffic. */
export function restamp(request: ExportRequest, { salt, shiftMs = 0, signal = 'traces' }: Stamp): ExportRequest {
  const body = Buffer.from(request.body);
  // Not SHA-256, of which the workload makes its ids: a mask equal to an id would leave zeros.
  const mask = createHash('sha512').update(salt).digest();
  const shift = BigInt(Math.round(shiftMs)) * 1_000_000n;
  const { traceId, times } = FIELDS[signal];
  const reader = protobuf.Reader.create(body);
  const visit = (end: number, depth: number): void => {
    while (reader.pos < end) {
      const tag = reader.uint32();
      const field = tag >>> 3;
      if (field === PATH[depth]) visit(reader.uint32() + reader.pos, depth + 1);
      else if (depth === PATH.length && field === traceId) {
        const id = reader.bytes();
        for (const [at, byte] of id.entries()) id[at] = byte ^ (mask[at] as number);
      } else {
        if (depth === PATH.length && times.includes(field)) {
          body.writeBigUInt64LE(body.readBigUInt64LE(reader.pos) + shift, reader.pos);
        }
        reader.skipType(tag & 7);
      }
    }
  };
  visit(body.length, 0);
  return { ...request, body };
}

/** The load again and again, each time as new traces. */
export function* replays(
  { requests }: Load,
  salt: string,
  rounds = Number.POSITIVE_INFINITY,
): Generator<ExportRequest> {
  for (let round = 0; round < rounds; round++) {
    for (const request of requests) yield restamp(request, { salt: `${salt}/${round}` });
  }
}

import { setTimeout as sleep } from 'node:timers/promises';
import { UserError } from '../../model/errors.ts';
import type { TracedCase } from '../../model/run.ts';
import { cutText, messageOf } from '../../model/text.ts';
import { untraced } from '../judge/loan.ts';
import { oneLine } from '../runs/table.ts';

/** A server that is overloaded says so, and asks for another try. */
const MAX_TRIES = 5;

/** Where a target sends its spans: a base URL that takes OTLP/HTTP and Genkit's protocol. */
export type Destination = {
  url: string;
  key?: string;
  /** It was started for this run, so no app exports to it without being told. */
  temporary?: boolean;
};

/** How a run gets at its targets' traces. */
export type Traces = Destination & {
  /** Resolves as soon as the trace's top span has arrived, or with nothing if `signal` aborts first. */
  caseOf(traceId: string, signal: AbortSignal): Promise<TracedCase | undefined>;
};

/** Points a child process's exporter at the destination, whatever the user's own variables say. */
export function exportVariables({ url, key }: Destination): Record<string, string | undefined> {
  return {
    OTEL_EXPORTER_OTLP_ENDPOINT: url,
    OTEL_EXPORTER_OTLP_HEADERS: key && `authorization=${encodeURIComponent(`Bearer ${key}`)}`,
    OTEL_EXPORTER_OTLP_TRACES_ENDPOINT: undefined,
    OTEL_EXPORTER_OTLP_TRACES_HEADERS: undefined,
    OTEL_SDK_DISABLED: undefined,
    OTEL_TRACES_EXPORTER: undefined,
  };
}

/** Posts spans, as JSON text or protobuf, and resolves once they are stored. */
export async function sendTo({ url, key }: Destination, path: string, body: string | Uint8Array): Promise<void> {
  const type = typeof body === 'string' ? 'application/json' : 'application/x-protobuf';
  const headers = { 'content-type': type, ...(key && { authorization: `Bearer ${key}` }) };
  try {
    for (let tries = 1; ; tries++) {
      const request = { method: 'POST', headers, body, signal: AbortSignal.timeout(30_000) };
      const response = await untraced(() => fetch(url.replace(/\/+$/, '') + path, request));
      const answer = await response.text();
      if (response.ok) return;
      if (response.status !== 503 || tries === MAX_TRIES)
        throw new Error(`HTTP ${response.status} ${oneLine(cutText(answer, 200))}`);
      await sleep(1000);
    }
  } catch (error) {
    throw new UserError(`Cannot send the run's spans to ${url}: ${messageOf((error as Error).cause ?? error)}`);
  }
}

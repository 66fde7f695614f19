import { readFileSync } from 'node:fs';
import { getNumberFromEnv, getStringFromEnv, parseKeyPairsIntoRecord } from '@opentelemetry/core';

export type Destination = {
  tracesUrl: string;
  feedbackUrl: string;
  headers: Record<string, string>;
  timeoutMs: number;
  tls: { ca?: Buffer; cert?: Buffer; key?: Buffer };
};

// The exporter's own 10 s would hold a finished script for that long when the collector is down.
const DEFAULT_TIMEOUT_MS = 3000;

/** Where to send: the options, then the `OTEL_EXPORTER_OTLP_*` variables, then a local server. */
export function destinationOf(options: { endpoint?: string; headers?: Record<string, string> }): Destination {
  const base = options.endpoint || getStringFromEnv('OTEL_EXPORTER_OTLP_ENDPOINT') || 'http://localhost:4318';
  const exact = options.endpoint ? undefined : getStringFromEnv('OTEL_EXPORTER_OTLP_TRACES_ENDPOINT');
  const address = (exact ?? base).trim();
  if (!/^https?:\/\//i.test(address) || !URL.canParse(address)) {
    throw new Error(`the endpoint must be a URL such as http://localhost:4318, not "${address}"`);
  }
  const root = new URL(address).pathname.replace(/\/(v1\/traces\/?)?$/, '');
  const urlOf = (path: string): string => Object.assign(new URL(address), { pathname: root + path }).href;
  return {
    tracesUrl: exact ? address : urlOf('/v1/traces'),
    feedbackUrl: urlOf('/api/feedback'),
    headers: lowerCaseKeys({
      ...parseKeyPairsIntoRecord(getStringFromEnv('OTEL_EXPORTER_OTLP_HEADERS')),
      ...parseKeyPairsIntoRecord(getStringFromEnv('OTEL_EXPORTER_OTLP_TRACES_HEADERS')),
      ...options.headers,
    }),
    timeoutMs: positiveFromEnv(exporterVariable('TIMEOUT')) ?? DEFAULT_TIMEOUT_MS,
    tls: { ca: fileIn('CERTIFICATE'), cert: fileIn('CLIENT_CERTIFICATE'), key: fileIn('CLIENT_KEY') },
  };
}

export function positiveFromEnv(name: string): number | undefined {
  const value = getNumberFromEnv(name);
  return value !== undefined && value >= 1 ? Math.floor(value) : undefined;
}

/** Any value but those that ask for content on spans switches it off, so that a misspelling leaks nothing. */
export function environmentAllowsContent(): boolean {
  const value = getStringFromEnv('OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT') ?? 'true';
  return ['true', '1', 'span_only', 'span_and_event'].includes(value.trim().toLowerCase());
}

function exporterVariable(setting: string): string {
  const specific = `OTEL_EXPORTER_OTLP_TRACES_${setting}`;
  return getStringFromEnv(specific) ? specific : `OTEL_EXPORTER_OTLP_${setting}`;
}

function fileIn(setting: string): Buffer | undefined {
  const path = getStringFromEnv(exporterVariable(setting));
  return path ? readFileSync(path) : undefined;
}

function lowerCaseKeys(headers: Record<string, string>): Record<string, string> {
  return Object.fromEntries(Object.entries(headers).map(([name, value]) => [name.toLowerCase(), value]));
}

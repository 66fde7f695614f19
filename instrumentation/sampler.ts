import { createContextKey, createTraceState, trace } from '@opentelemetry/api';
import { getNumberFromEnv, getStringFromEnv } from '@opentelemetry/core';
import {
  AlwaysOffSampler,
  AlwaysOnSampler,
  ParentBasedSampler,
  type Sampler,
  SamplingDecision,
} from '@opentelemetry/sdk-trace-base';
import { warn } from './warn.ts';

/** Set for evaluation runs, which need their traces whatever share of production traffic is kept. */
export const ALWAYS_SAMPLE = createContextKey('tracegrade.alwaysSample');

const RANDOM_DIGITS = 14;
const RANDOM_RANGE = 2 ** 56;

/**
 * Keeps a share of traces, and says which share in the trace state (`ot=th:…`), so that statistics can weigh them.
 * It follows OpenTelemetry's consistent probability sampling, so services with the same ratio keep the same traces.
 */
export function ratioSampler(ratio: number): Sampler {
  if (!(ratio >= 0 && ratio <= 1)) throw new RangeError(`the sample ratio must be from 0 to 1, not ${ratio}`);
  const kept = BigInt(Math.round(ratio * RANDOM_RANGE));
  if (kept === 0n) return new AlwaysOffSampler();
  // Hex numbers of one length compare as text.
  const threshold = (BigInt(RANDOM_RANGE) - kept).toString(16).padStart(RANDOM_DIGITS, '0');
  const announcement = `th:${threshold.replace(/0+$/, '') || '0'}`;
  return {
    shouldSample(context, traceId) {
      const inherited = trace.getSpanContext(context)?.traceState ?? createTraceState();
      const fields = (inherited.get('ot')?.split(';') ?? []).filter((field) => !field.startsWith('th:'));
      const explicit = fields.find((field) => /^rv:[0-9a-f]{14}$/.test(field));
      const sampled = (explicit ?? traceId).slice(-RANDOM_DIGITS).toLowerCase() >= threshold;
      const ot = (sampled ? [announcement, ...fields] : fields).join(';');
      return {
        decision: sampled ? SamplingDecision.RECORD_AND_SAMPLED : SamplingDecision.NOT_RECORD,
        traceState: ot ? inherited.set('ot', ot) : inherited.unset('ot'),
      };
    },
    toString: () => `RatioSampler{${ratio}}`,
  };
}

/** The sampler for a `sampleRatio` option or, without one, for `OTEL_TRACES_SAMPLER`. */
export function chooseSampler(sampleRatio: number | undefined): Sampler {
  const usual =
    sampleRatio === undefined ? samplerFromEnv() : new ParentBasedSampler({ root: ratioSampler(sampleRatio) });
  const always = new AlwaysOnSampler();
  return {
    shouldSample: (context, ...span) =>
      (context.getValue(ALWAYS_SAMPLE) ? always : usual).shouldSample(context, ...span),
    toString: () => usual.toString(),
  };
}

function samplerFromEnv(): Sampler {
  const name = getStringFromEnv('OTEL_TRACES_SAMPLER')?.trim().toLowerCase() ?? 'parentbased_always_on';
  const rule = name.replace(/^parentbased_/, '');
  let root: Sampler = rule === 'always_off' ? new AlwaysOffSampler() : new AlwaysOnSampler();
  if (rule === 'traceidratio') {
    const ratio = getNumberFromEnv('OTEL_TRACES_SAMPLER_ARG') ?? Number.NaN;
    if (ratio >= 0 && ratio <= 1) root = ratioSampler(ratio);
    else warn('sampler', 'OTEL_TRACES_SAMPLER_ARG must be a number from 0 to 1. Keeping every trace.');
  } else if (rule !== 'always_on' && rule !== 'always_off') {
    warn('sampler', `OTEL_TRACES_SAMPLER=${name} is not supported. Keeping every trace.`);
  }
  return rule === name ? root : new ParentBasedSampler({ root });
}

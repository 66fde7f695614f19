import { callExtractor } from '../extractors/call-extractor.ts';
import { callMetric } from './call-metric.ts';

/**
 * How each kind of function is called, inside the user-code thread. Each entry gets the user's function and the
 * caller's argument. The argument and the result cross threads, so they must be structured-cloneable.
 */
export const CALL_KINDS = {
  extractor: callExtractor,
  metric: callMetric,
};

export type CallKind = keyof typeof CALL_KINDS;
export type ArgumentOf<Kind extends CallKind> = Parameters<(typeof CALL_KINDS)[Kind]>[1];
export type ValueOf<Kind extends CallKind> = Awaited<ReturnType<(typeof CALL_KINDS)[Kind]>>;

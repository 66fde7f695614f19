import type { ModelFailure } from '../../model/judge.ts';
import { cleanText, cutText } from '../../model/text.ts';
import type { ModelSettings } from './settings.ts';

/** A model gave no usable answer. The message never holds a key. */
export class ModelError extends Error {
  override readonly name = 'ModelError';
  readonly failure: ModelFailure;
  /** How long the provider asked callers to wait. */
  readonly retryAfterMs: number | undefined;

  constructor(failure: ModelFailure, message: string, options: { retryAfterMs?: number; cause?: unknown } = {}) {
    super(message, options);
    this.failure = failure;
    this.retryAfterMs = options.retryAfterMs;
  }
}

/** A provider's words, made fit for an error message. */
export function quote(text: string, { apiKey }: ModelSettings): string {
  // A placeholder such as `x` is no secret, and hiding it would garble the message.
  const keyless = apiKey && apiKey.length > 3 ? text.replaceAll(apiKey, '[key]') : text;
  // OpenAI repeats both ends of a bad key.
  return cleanText(cutText(keyless, 400).replace(/\b(?:sk-|ya29\.|AIza)[\w*.-]{6,}/g, '[key]'));
}

import { AISDKError, APICallError } from '@ai-sdk/provider';
import type { ModelFailure } from '../../model/judge.ts';
import { messageOf } from '../../model/text.ts';
import { ModelError, quote } from './model-error.ts';
import type { ModelSettings } from './settings.ts';

// Providers send these under 400 or 429 too, where waiting or changing the request would not help.
const NO_ACCESS =
  /insufficient_quota|credit balance|billing_(?:hard_limit|not_active)|API_KEY_INVALID|API key (?:not valid|expired)/i;
const TOO_LONG =
  /context[_ ](?:length|window|size|limit)|prompt is too long|maximum (?:number of tokens|input length)|input token count/i;
const FILTERED = /content_(?:filter|policy)|invalid_prompt/;
const NO_GOOGLE_ACCESS = /credential|invalid_grant|invalid_client|unauthorized_client|reauth/i;

/** Names the kind of a failed call. The original is dropped, since it holds the request and may repeat the key. */
export function classify(error: unknown, settings: ModelSettings): ModelError {
  if (error instanceof ModelError) return error;
  const said = quote(messageOf(error), settings);
  if (!APICallError.isInstance(error)) {
    const noAccess = settings.provider === 'vertex' && NO_GOOGLE_ACCESS.test(said);
    const failure = noAccess ? 'auth' : AISDKError.isInstance(error) ? 'malformed' : 'unavailable';
    return new ModelError(failure, `${settings.name} failed: ${said}`);
  }
  const { statusCode: status, responseBody: body = '', responseHeaders: headers = {} } = error;
  if (status === undefined) return new ModelError('unavailable', `${settings.name} cannot be reached: ${said}`);
  // A connection that broke in the middle of a 200 is retryable.
  const failure = status < 300 && error.isRetryable ? 'unavailable' : failureOf(status, body);
  const advice = failure === 'context_overflow' ? ' Lower maxInputTokens or maxOutputTokens for this model.' : '';
  return new ModelError(failure, `${settings.name} answered ${status}: ${said}${advice}`, {
    retryAfterMs: retryHint(headers, body),
  });
}

function failureOf(status: number, body: string): ModelFailure {
  if (status < 300) return 'malformed';
  if (status === 401 || status === 402 || status === 403 || NO_ACCESS.test(body)) return 'auth';
  if (status === 429) return 'rate_limit';
  if (status === 408 || status === 504) return 'timeout';
  if (status === 413 || TOO_LONG.test(body)) return 'context_overflow';
  if (status >= 500 || status === 409) return 'unavailable';
  return FILTERED.test(body) ? 'refusal' : 'rejected';
}

function retryHint(headers: Record<string, string>, body: string): number | undefined {
  const after = headers['retry-after'];
  const hints = [
    Number(headers['retry-after-ms']),
    Number(after) * 1000,
    Date.parse(after ?? '') - Date.now(),
    Number(/"retryDelay":\s*"([\d.]+)s"/.exec(body)?.[1]) * 1000,
  ];
  return hints.find((hint) => Number.isFinite(hint) && hint >= 0);
}

/** Whether a failed call is sure to have cost nothing: the provider answered with an error, or was never reached. */
export function wasTurnedDown(error: unknown): boolean {
  if (!APICallError.isInstance(error)) return false;
  const { statusCode, cause } = error;
  if (statusCode !== undefined) return statusCode >= 300 && statusCode !== 504;
  return ['ECONNREFUSED', 'ENOTFOUND', 'EAI_AGAIN'].includes((cause as NodeJS.ErrnoException | undefined)?.code ?? '');
}

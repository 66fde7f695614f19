import { afterEach, beforeEach, describe, expect, test, vi } from 'vitest';
import { answered, judging } from '../../testing/judging.ts';
import { type CallBound, type CallUsage, createCaller } from './caller.ts';
import { Limiter } from './limiter.ts';
import { ModelError } from './model-error.ts';
import { modelSettings } from './settings.ts';

const NEVER = new AbortController().signal;

function recorder() {
  const events: (CallBound | CallUsage)[] = [];
  const record = (event: CallBound | CallUsage) => void events.push(event);
  return { events, beforeCall: record, afterCall: record };
}

describe('hooks', () => {
  test('surround every attempt with its bound and what it used', async () => {
    const { server, score } = await judging();
    const { events, ...hooks } = recorder();
    server.next({ status: 429, headers: { 'retry-after': '0' } });
    const result = await score('fluency', answered('流暢な文章です。'.repeat(500)), hooks);
    const bound = events[0] as CallBound;
    const used = { input: 100, output: 20, costUsd: expect.closeTo(100 * 0.15e-6 + 20 * 0.6e-6, 10) };
    expect(events).toEqual([bound, { input: 0, output: 0, costUsd: 0 }, bound, used]);
    expect(bound.maxInputTokens).toBeGreaterThan(Buffer.byteLength(JSON.stringify(server.calls[0]?.body)));
    expect(bound.maxOutputTokens).toBe(server.calls[0]?.maxTokens);
    expect(bound.maxCostUsd).toBeCloseTo(bound.maxInputTokens * 0.15e-6 + 8192 * 0.6e-6, 10);
    expect(result.usage).toMatchObject({ calls: 2, ...used });
  });

  test.each(['silence', 'hang-up'] as const)(
    'charge the whole bound for %s, which may have been billed',
    async (reply) => {
      const timeoutMs = reply === 'silence' ? 20 : undefined;
      const { score } = await judging({ judge: { model: 'gpt-4o-mini', timeoutMs, maxRetries: 0 } }, () => reply);
      const { events, ...hooks } = recorder();
      await score('fluency', answered(), hooks);
      expect(events[1]).toMatchObject({ output: 8192, costUsd: (events[0] as CallBound).maxCostUsd });
    },
  );

  test('charge nothing for a server that is not there, and in full for a malformed answer', async () => {
    const { server, score } = await judging({ judge: { model: 'gpt-4o-mini', maxRetries: 0 } });
    server.next({ text: 'no' });
    expect(await score('fluency')).toMatchObject({
      failure: 'malformed',
      usage: { input: 100 },
      exchanges: [{ reply: 'no' }],
    });
    const gone = await judging({ judge: { model: 'gpt-4o-mini', maxRetries: 0 } });
    await gone.server.close();
    expect(await gone.score('fluency')).toMatchObject({ failure: 'unavailable', usage: { costUsd: 0 } });
  });

  test('stop a metric between its calls, and keep what it spent', async () => {
    const { server, score } = await judging();
    const beforeCall = () => {
      if (server.calls.length > 0) throw new Error('The budget is spent.');
    };
    const afterCall = vi.fn();
    const result = await score('faithfulness', answered(), { beforeCall, afterCall });
    expect(result).toMatchObject({
      status: 'failed',
      failure: 'stopped',
      reason: 'The budget is spent.',
      usage: { calls: 1 },
    });
    expect(server.calls).toHaveLength(1);
    expect(afterCall).toHaveBeenCalledOnce();
  });
});

test.each([
  [{ headers: { 'retry-after': '120' } }],
  [{ headers: { 'retry-after-ms': '120000' } }],
  [{ headers: { 'retry-after': new Date(Date.now() + 600_000).toUTCString() } }],
  [{ body: { error: { message: 'Slow down', details: [{ retryDelay: '120s' }] } } }],
])('a long hint, %j, fails the call and keeps the next from being sent', async (hint) => {
  const { server, score } = await judging({}, () => ({ status: 429, ...hint }));
  expect(await score('fluency')).toMatchObject({ failure: 'rate_limit' });
  expect(await score('safety')).toMatchObject({ failure: 'rate_limit', reason: expect.stringContaining('no calls') });
  expect(server.calls).toHaveLength(1);
});

test('an abort ends the call in flight and those in the queue, and frees their places', async () => {
  const { server, score } = await judging({ judge: { model: 'gpt-4o', concurrency: 1 } });
  server.next('silence');
  const controller = new AbortController();
  const scores = Promise.all(
    ['a', 'b', 'c'].map((text) => score('fluency', answered(text), { signal: controller.signal })),
  );
  await expect.poll(() => server.calls.length).toBe(1);
  controller.abort();
  expect((await scores).map(({ status, failure }) => [status, failure])).toEqual(Array(3).fill(['failed', undefined]));
  expect(await score('fluency')).toMatchObject({ value: 5 });
  expect(server.calls).toHaveLength(2);
});

describe('on a fake clock', () => {
  beforeEach(() => void vi.useFakeTimers());
  afterEach(() => void vi.useRealTimers());

  async function startTimes(limits: object, count: number, duration: number) {
    const limiter = new Limiter(modelSettings({ model: 'gpt-4o', ...limits }));
    const [origin, starts] = [Date.now(), [] as number[]];
    const task = async () => {
      starts.push(Date.now() - origin);
      await new Promise((resolve) => setTimeout(resolve, duration));
    };
    await Promise.all([...Array.from({ length: count }, () => limiter.run(task, NEVER)), vi.runAllTimersAsync()]);
    return starts;
  }

  test('calls keep to the concurrency and the rate', async () => {
    expect(await startTimes({ concurrency: 2 }, 5, 100)).toEqual([0, 0, 100, 100, 200]);
    expect(await startTimes({ requestsPerMinute: 120 }, 4, 1)).toEqual([0, 500, 1000, 1500]);
  });

  async function attemptTimes(error: ModelError) {
    await import('./classify.ts');
    const call = createCaller(modelSettings('gpt-4o'), async () => null);
    const times: number[] = [];
    const send = () => {
      times.push(Date.now());
      return Promise.reject(error);
    };
    const most = { input: 1, output: 1 };
    let failed = false;
    call({ most, send, usageOf: () => most }, {}).catch(() => {
      failed = true;
    });
    while (!failed) await vi.advanceTimersToNextTimerAsync();
    return times.slice(1).map((time, index) => time - (times[index] as number));
  }

  test('a retry waits as long as the hint says', async () => {
    expect(await attemptTimes(new ModelError('rate_limit', '', { retryAfterMs: 7000 }))).toEqual([7000, 7000, 7000]);
  });

  test.each(['unavailable', 'rate_limit', 'timeout'] as const)(
    'without a hint, waits after %s double',
    async (failure) => {
      const waits = await attemptTimes(new ModelError(failure, ''));
      expect(waits.map((wait, index) => wait >= 499 * 2 ** index && wait <= 1001 * 2 ** index)).toEqual([
        true,
        true,
        true,
      ]);
    },
  );
});

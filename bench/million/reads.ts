import { randomInt } from 'node:crypto';
import type { Client } from '../../model/api/client.ts';
import type { TraceSummary } from '../../model/api/traces.ts';
import type { Filter } from '../../model/filter.ts';
import { groupBy } from '../../model/group-by.ts';
import { DAY, overviewPage, overviewReads, type Read } from '../harness/reads.ts';
import { LABEL, TENANTS } from './fill.ts';

export type Kind = 'overview' | 'list' | 'trace' | 'search' | 'filter';
export type TimedRead = { kind: Kind; name: string; read: Read };

const pick = <T>(items: T[]): T => items[randomInt(items.length)] as T;

/** What the dashboard asks for. Each call takes other values from the stored traces, so that caches do not flatter it. */
export async function readsOf(api: Client): Promise<TimedRead[]> {
  const sample = await sampleTraces(api);
  const { common, rare } = wordsOf(sample);
  const inMonth = (filter: Filter): Filter => ({ from: Date.now() - 30 * DAY, ...filter });
  const list = async (filter: Filter, expected = true): Promise<void> => {
    const { traces } = await api.listTraces({ filter: inMonth(filter), query: { limit: 100 } });
    if (traces.length > 0 !== expected) throw new Error(`${JSON.stringify(filter)} found ${traces.length} traces.`);
  };
  const withStats = (filter: Filter): Promise<unknown> =>
    Promise.all([list(filter), api.getStats({ filter: inMonth(filter), query: { interval: 'day' } })]);
  const overviews = ([7, 30] as const).flatMap((days) =>
    Object.entries({ ...overviewReads(api, days), 'whole page': overviewPage(api, days) })
      .filter(([name]) => days === 7 || !['releases', 'filter values'].includes(name))
      .map(([name, read]) => [`${days} days, ${name}`, read]),
  );
  const reads: Record<Kind, Record<string, Read>> = {
    overview: Object.fromEntries(overviews),
    list: {
      newest: () => list({}),
      time: () => list({ to: pick(sample).startMs + 1 }),
      flow: () => list({ flow: pick(sample).flow }),
      session: () => list({ sessionId: pick(sample).sessionId ?? '' }),
      user: () => list({ userId: pick(sample).userId ?? '' }),
      label: () => list({ label: LABEL }),
      error: () => list({ error: true }),
    },
    trace: { 'by id': () => api.getTrace({ params: { traceId: pick(sample).traceId } }) },
    search: {
      'a common word': () => list({ search: pick(common) }),
      'two common words': () => list({ search: `${pick(common)} ${pick(common)}` }),
      'a rare word': () => list({ search: pick(rare) }),
      'an absent word': () => list({ search: `zq${randomInt(1e6)}` }, false),
    },
    filter: {
      model: () => withStats({ model: pick(sample).model ?? '' }),
      tool: () => withStats({ tool: 'find_order' }),
      metadata: () => withStats({ metadata: { tenant: `t-${randomInt(TENANTS)}` } }),
      duration: () => withStats({ duration: { min: randomInt(1000, 6000) } }),
      cost: () => withStats({ cost: { min: 0.002 } }),
      score: () => withStats({ score: { context_overlap: { max: 0.9 } } }),
      error: () => withStats({ error: true }),
      user: () => withStats({ userId: pick(sample).userId ?? '' }),
      'a common word': () => withStats({ search: pick(common) }),
    },
  };
  return Object.entries(reads).flatMap(([kind, named]) =>
    Object.entries(named).map(([name, read]) => ({ kind: kind as Kind, name, read })),
  );
}

/** Some traces of each day. */
async function sampleTraces(api: Client): Promise<TraceSummary[]> {
  const sample: TraceSummary[] = [];
  for (let day = 0; day < 29; day++) {
    const filter = { from: Date.now() - 29 * DAY, to: Date.now() - (day + Math.random()) * DAY };
    sample.push(...(await api.listTraces({ filter, query: { limit: 30 } })).traces);
  }
  return sample;
}

function wordsOf(sample: TraceSummary[]): { common: string[]; rare: string[] } {
  const words = sample.flatMap(({ prompt }) => prompt?.match(/\b[a-z]+(?= )/g) ?? []);
  const ranked = [...groupBy(words, (word) => word)].sort(([, a], [, b]) => b.length - a.length).map(([word]) => word);
  // A short word also finds the longer ones that it starts.
  return { common: ranked.slice(0, 5), rare: ranked.filter((word) => word.length >= 8).slice(-200) };
}

import type { Filter } from '../../../model/filter.ts';
import { filterToQuery } from '../../../model/filter-query.ts';
import { formatCost, formatDuration } from '../../lib/format.ts';

/** The filters that take one name. */
export const NAMED = {
  flow: 'Flow',
  model: 'Model',
  version: 'Version',
  service: 'Service',
  environment: 'Environment',
  tool: 'Tool',
  label: 'Label',
  sessionId: 'Session',
  userId: 'User',
} as const;

/** A query parameter in words: what it is about, and what it asks. */
export function describeCondition(key: string, value: string): [subject: string, demand: string] {
  if (Object.hasOwn(NAMED, key)) return [NAMED[key as keyof typeof NAMED], value];
  if (key === 'error') return ['Run', value === 'true' ? 'failed' : 'succeeded'];
  if (key === 'production') return ['Traffic', value === 'true' ? 'production' : 'not production'];
  if (key === 'llm') return ['LLM work', value === 'true' ? 'yes' : 'none'];
  if (key.startsWith('metadata.')) return [key.slice('metadata.'.length), value];
  const [, kind, name = '', bound] = /^(score|feedback|duration|cost)\.(?:(.+)\.)?(min|max|passed)$/s.exec(key) ?? [];
  if (!kind) return [key, value];
  const sign = bound === 'min' ? '≥' : '≤';
  if (kind === 'duration') return ['Duration', `${sign} ${formatDuration(Number(value))}`];
  if (kind === 'cost') return ['Cost', `${sign} ${formatCost(Number(value))}`];
  const verdict = value === 'true' ? 'passed' : 'did not pass';
  return [kind === 'feedback' ? `Feedback ${name}` : name, bound === 'passed' ? verdict : `${sign} ${value}`];
}

/** A whole filter in words. One with no conditions gives none. */
export function describeFilter(filter: Filter): string {
  return Object.entries(filterToQuery(filter))
    .map(([key, value]) => describeCondition(key, value).join(' '))
    .join(' and ');
}

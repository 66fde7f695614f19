import { type Filter, toDate } from '../../model/filter.ts';
import type { TraceFacts } from '../../model/reconstruction.ts';
import { feedbackName, type Score } from '../../model/score.ts';
import { FLAGS, NAME_COLUMNS } from './filter-sql.ts';
import { searchWords } from './search.ts';
import { storedName } from './trace-writes.ts';

/** `words` are the `searchWords` of the prompt and response. */
export type FilterSubject = { facts: TraceFacts; scores: Score[]; words: string };

type Range = { min?: number; max?: number; passed?: boolean };

/** `matchesFilter` for a trace that is not stored yet, as rules need. A property test keeps the two alike. */
export function filterAccepts(filter: Filter, { facts, scores, words }: FilterSubject): boolean {
  const { from, to, tool, metadata = {}, search, duration, cost, score = {}, feedback = {} } = filter;
  const same = (wanted: string | undefined, found: string | null | undefined): boolean =>
    wanted === undefined || (typeof found === 'string' && storedName(wanted) === storedName(found));
  const hasScore = (name: string, range: Range): boolean => {
    const found = scores.find(({ metric }) => metric === name);
    return found?.status === 'scored' && within(found.value, range) && (range.passed ?? found.passed) === found.passed;
  };
  return (
    (Object.keys(NAME_COLUMNS) as (keyof typeof NAME_COLUMNS)[]).every((key) => same(filter[key], facts[key])) &&
    FLAGS.every((key) => (filter[key] ?? facts[key]) === facts[key]) &&
    (from === undefined || Math.floor(facts.startMs) >= toDate(from).getTime()) &&
    (to === undefined || Math.floor(facts.startMs) < toDate(to).getTime()) &&
    (tool === undefined || facts.tools.some((called) => same(tool, called))) &&
    Object.entries(metadata).every(([key, value]) => same(value, facts.metadata[key])) &&
    within(facts.durationMs, duration) &&
    within(facts.costUsd, cost) &&
    Object.entries(score).every(([metric, range]) => hasScore(metric, range)) &&
    Object.entries(feedback).every(([name, range]) => hasScore(feedbackName(name), range)) &&
    (!search?.trim() || startWords(searchWords(search), words))
  );
}

function within(value: number | null, { min, max }: Range = {}): boolean {
  return (
    (min === undefined || (value !== null && value >= min)) && (max === undefined || (value !== null && value <= max))
  );
}

function startWords(starts: string, words: string): boolean {
  return starts !== '' && starts.split(' ').every((start) => ` ${words}`.includes(` ${start}`));
}

import { groupBy } from '../../../model/group-by.ts';
import type { Log } from '../../../model/log.ts';
import type { TraceFacts } from '../../../model/reconstruction.ts';
import type { Sql } from '../../../store/schema.ts';
import { DIMENSIONS } from '../../../store/statistics/rollups.ts';
import { admitNames } from '../../../store/traces/names.ts';
import { storedName } from '../../../store/traces/trace-writes.ts';

/** Of each dimension. An app that puts an id in its span names would otherwise get a series for each trace. */
export const MAX_NAMES = 50_000;

const CUT = '(too many names)';
const REMEMBER_MS = 3_600_000;

export class NameLimit {
  readonly #db: Sql;
  readonly #log: Log;
  /** What need not be asked, and what need not be logged, again for a while. */
  #admitted = new Set<string>();
  #full = new Set<string>();
  #forgetAt = 0;

  constructor(db: Sql, log: Log) {
    this.#db = db;
    this.#log = log;
  }

  /** Replaces the names that are past the limit, in the traces that count in the statistics. */
  async cut(traces: TraceFacts[]): Promise<void> {
    if (Date.now() > this.#forgetAt) {
      [this.#admitted, this.#full, this.#forgetAt] = [new Set(), new Set(), Date.now() + REMEMBER_MS];
    }
    const admitted = this.#admitted;
    for (const dimension of DIMENSIONS) {
      const nameOf = (facts: TraceFacts): string => storedName(facts[dimension] ?? '');
      const isNew = (facts: TraceFacts): boolean => !admitted.has(`${dimension} ${nameOf(facts)}`);
      const named = traces.filter((facts) => facts.production && facts[dimension] !== null);
      const byName = groupBy(named, (facts) => facts[dimension]);
      const news = [...byName.values()].filter((alike) => isNew(alike[0] as TraceFacts)).flat();
      if (news.length === 0) continue;
      const names = await admitNames(this.#db, dimension, [...new Set(news.map(nameOf))], MAX_NAMES);
      for (const name of names) admitted.add(`${dimension} ${name}`);
      for (const facts of news.filter(isNew)) {
        if (!this.#full.has(dimension)) {
          const message = `over ${MAX_NAMES} ${dimension} names are in use; new ones are counted as "${CUT}"`;
          this.#log.warn({ example: nameOf(facts) }, message);
        }
        this.#full.add(dimension);
        facts[dimension] = CUT;
      }
    }
  }
}

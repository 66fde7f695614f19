import { randomBytes } from 'node:crypto';
import { mkdtempSync } from 'node:fs';
import { join } from 'node:path';
import type { Figure } from './figures.ts';
import type { Postgres } from './postgres.ts';

/** What all runs of a benchmark share. */
export type Bench = {
  /** Multiplies every amount of data. */
  size: number;
  keep: boolean;
  folder: string;
  /** Starts it on first use. */
  postgres(): Promise<Postgres>;
  /** Of everything that was measured, by name. */
  versions: Map<string, string>;
  /** Work to do when the last run is over. */
  afterwards: (() => Promise<unknown>)[];
};

/** One pass over the chosen groups, on traffic of its own. */
export type Run = { bench: Bench; seed: string; folder: string };

export type Group = {
  summary: string;
  /** It makes one run unless more are asked for. */
  long?: boolean;
  measure(run: Run): AsyncIterable<Figure>;
};

export function newRun(bench: Bench): Run {
  return { bench, seed: randomBytes(4).toString('hex'), folder: newFolder(bench) };
}

export function newFolder({ folder }: { folder: string }): string {
  return mkdtempSync(join(folder, 'data-'));
}

export function sized({ size }: Bench, amount: number): number {
  return Math.max(1, Math.round(amount * size));
}

/** Does the work once for each run or benchmark, however many groups need its result. */
export function shared<Owner extends Run | Bench, T>(work: (owner: Owner) => T): (owner: Owner) => T {
  const results = new WeakMap<Owner, T>();
  return (owner) => {
    if (!results.has(owner)) results.set(owner, work(owner));
    return results.get(owner) as T;
  };
}

import type { Migration } from 'kysely';
import * as traces from './001-traces.ts';
import * as keys from './002-keys.ts';
import * as onlineEvaluation from './002-online-evaluation.ts';
import * as tasks from './003-tasks.ts';
import * as datasets from './020-datasets.ts';
import * as runs from './021-runs.ts';

/** Applied in order of name, forward only. */
export const MIGRATIONS: Record<string, Migration> = {
  '001-traces': traces,
  '002-keys': keys,
  '002-online-evaluation': onlineEvaluation,
  '003-tasks': tasks,
  '020-datasets': datasets,
  '021-runs': runs,
};

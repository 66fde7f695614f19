import type { Migration } from 'kysely';
import * as traces from './001-traces-and-rollups.ts';
import * as keys from './002-keys.ts';
import * as onlineEvaluation from './003-online-evaluation.ts';
import * as tasks from './004-tasks.ts';
import * as datasets from './005-datasets.ts';
import * as runs from './006-runs.ts';
import * as removal from './007-removal.ts';
import * as limits from './008-limits.ts';
import * as unbinnedDays from './009-unbinned-days.ts';

/** Applied in order of name, forward only. */
export const MIGRATIONS: Record<string, Migration> = {
  '001-traces-and-rollups': traces,
  '002-keys': keys,
  '003-online-evaluation': onlineEvaluation,
  '004-tasks': tasks,
  '005-datasets': datasets,
  '006-runs': runs,
  '007-removal': removal,
  '008-limits': limits,
  '009-unbinned-days': unbinnedDays,
};

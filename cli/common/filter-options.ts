import type { Command } from 'commander';
import type { Filter } from '../../model/filter.ts';

const FLAGS = {
  from: ['--from <time>', 'traces that started at or after an ISO 8601 time, a date (UTC) or an age such as 2h or 7d'],
  to: ['--to <time>', 'traces that started before it'],
  flow: ['--flow <name>', 'traces of one flow'],
  service: ['--service <name>', 'traces of one service'],
  // `--version` is the program's own.
  serviceVersion: ['--service-version <version>', 'traces of one version of the service'],
  environment: ['--environment <name>', 'traces of one environment'],
  model: ['--model <name>', 'traces that this model answered'],
  label: ['--label <label>', 'traces with this label'],
  sessionId: ['--session-id <id>', 'traces of one session'],
  userId: ['--user-id <id>', 'traces of one user'],
  tool: ['--tool <name>', 'traces that called this tool'],
  search: ['--search <words>', 'traces with these words in the prompt or response'],
} as const;

export type FilterFlags = { [Name in keyof typeof FLAGS]?: string } & { error?: boolean; where?: string[] };

/** Adds a flag for each condition of a `Filter`, except those that the command takes in another way. */
export function addFilterOptions(command: Command, except: (keyof typeof FLAGS)[] = []): Command {
  for (const [name, [flags, description]] of Object.entries(FLAGS)) {
    if (!(except as string[]).includes(name)) command.option(flags, description);
  }
  return command
    .option('--error', 'runs that failed')
    .option('--no-error', 'runs that did not fail')
    .option(
      '--where <key=value>',
      'any other condition, such as metadata.tenant=acme, duration.min=2000 or score.faithfulness.max=0.5 (repeatable)',
      (condition: string, earlier: string[] = []) => [...earlier, condition],
    );
}

/** The filter that the flags describe. A fault is a `UserError`. */
export async function filterFrom(flags: FilterFlags, now = Date.now()): Promise<Filter> {
  const { parseOrThrow, UserError } = await import('../../model/errors.ts');
  const { filterSchema } = await import('../../model/filter.ts');
  const { queryToFilter } = await import('../../model/filter-query.ts');
  const query = new Map<string, string>();
  for (const name of [...(Object.keys(FLAGS) as (keyof typeof FLAGS)[]), 'error' as const]) {
    if (flags[name] !== undefined) query.set(name === 'serviceVersion' ? 'version' : name, String(flags[name]));
  }
  for (const condition of flags.where ?? []) {
    const [, key, value = ''] = /^([^=]+)=(.*)$/s.exec(condition) ?? [];
    if (!key) throw new UserError(`--where takes key=value, as in metadata.tenant=acme, but got "${condition}"`);
    if (query.has(key)) throw new UserError(`filter: ${key} is given twice`);
    query.set(key, value);
  }
  for (const key of ['from', 'to']) {
    const time = query.get(key);
    if (time === undefined) continue;
    // It would be read as milliseconds, and so as a time in 1970.
    if (/^\d{1,10}$/.test(time))
      throw new UserError(`--${key} ${time}: give a date such as 2026-01-31, or an age such as 7d`);
    const [, count, unit] = /^(\d+(?:\.\d+)?)([smhdw])$/.exec(time) ?? [];
    if (unit) query.set(key, String(Math.max(Math.round(now - Number(count) * UNIT_MS[unit as Unit]), 0)));
  }
  return parseOrThrow(filterSchema, queryToFilter(Object.fromEntries(query)), 'filter');
}

const UNIT_MS = { s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000, w: 604_800_000 };
type Unit = keyof typeof UNIT_MS;

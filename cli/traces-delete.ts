import type { Command } from 'commander';
import { addServerOptions, type ServerChoice, withServer } from './common/with-server.ts';

type Flags = ServerChoice & { session?: string; user?: string; force?: boolean };

export function addTracesDelete(program: Command): void {
  const command = program
    .command('traces:delete')
    .description('delete traces for good, with their scores, feedback and statistics')
    .argument('[traceIds...]')
    .option('--session <id>', 'all traces of this session')
    .option('--user <id>', 'all traces of this user')
    .option('--force', 'do not ask for confirmation');
  addServerOptions(command).action(deleteTraces);
}

async function deleteTraces(ids: string[], flags: Flags): Promise<void> {
  const { UserError } = await import('../model/errors.ts');
  const { session: sessionId, user: userId } = flags;
  const body = { traceIds: ids.length > 0 ? ids : undefined, sessionId, userId };
  if (Object.values(body).filter((given) => given !== undefined).length !== 1) {
    throw new UserError('give either trace ids, or --session, or --user');
  }
  const owner = sessionId === undefined ? `the user ${userId}` : `the session ${sessionId}`;
  if (
    !flags.force &&
    !(await confirm(`Delete ${body.traceIds ? count(ids.length) : `all traces of ${owner}`} for good?`))
  ) {
    throw new UserError('nothing was deleted. Answer y, or pass --force.');
  }
  const { deleted, datasets, runs } = await withServer(flags, ({ client }) => client.deleteTraces({ body }));
  console.log(`Deleted ${count(deleted)}.`);
  if (datasets.length > 0) console.log(`Copies remain in these datasets: ${datasets.join(', ')}`);
  if (runs.length > 0) console.log(`Copies remain in these runs: ${runs.join(', ')}`);
}

async function confirm(question: string): Promise<boolean> {
  const { createInterface } = await import('node:readline');
  process.stderr.write(`${question} [y/N] `);
  const lines = createInterface({ input: process.stdin });
  const { value: answer = '' } = await lines[Symbol.asyncIterator]().next();
  lines.close();
  return /^y(es)?$/i.test(answer.trim());
}

function count(traces: number): string {
  return `${traces} ${traces === 1 ? 'trace' : 'traces'}`;
}

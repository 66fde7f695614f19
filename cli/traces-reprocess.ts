import type { Command } from 'commander';
import { addFilterOptions, type FilterFlags, filterFrom } from './common/filter-options.ts';
import { followTask } from './common/follow-task.ts';
import { warnOfOtherConfig } from './common/other-config.ts';
import { untilStopped } from './common/until-stopped.ts';
import { addServerOptions, type ServerChoice, withServer } from './common/with-server.ts';

export function addTracesReprocess(program: Command): void {
  const command = program
    .command('traces:reprocess')
    .description('apply the current extractor rules, dialects and prices to stored traces');
  addServerOptions(addFilterOptions(command)).action(reprocess);
}

async function reprocess(flags: FilterFlags & ServerChoice): Promise<void> {
  const filter = await filterFrom(flags);
  await withServer(flags, async (connection) => {
    const { client } = connection;
    await warnOfOtherConfig(connection);
    const stopping = new AbortController();
    void untilStopped().then(() => stopping.abort());
    const started = await client.reprocessTraces({ body: { filter } });
    const { status, done, total } = await followTask(client, started, 'Reprocessing', stopping.signal);
    const traces = `${total} ${total === 1 ? 'trace' : 'traces'}`;
    if (status === 'cancelled') {
      console.error(`Cancelled after ${done} of ${traces}.`);
      process.exitCode = 1;
    } else console.log(total === 0 ? 'No stored trace matches.' : `Reprocessed ${traces}.`);
  });
}

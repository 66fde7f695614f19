import { metricRegistry } from '../../evaluator/metrics/registry.ts';
import { type Config, loadConfig } from '../../server/config.ts';
import { resolveOptions } from '../../server/options.ts';
import { type Connection, hasServer, type ServerChoice, withServer } from '../common/with-server.ts';
import type { EvaluationFlags } from './evaluation-options.ts';
import { type FolderRecorder, folderRecorder } from './records.ts';
import { isStoredName } from './source.ts';

/** Where a run is kept. */
export type Store = Connection | FolderRecorder;

/**
 * Calls `run` with the server that is there. The embedded database takes seconds and hundreds of megabytes to start,
 * so that is done only for what must come from it: a stored dataset, an earlier run, or a judge's cached answers.
 */
export async function withStore(
  flags: EvaluationFlags & ServerChoice,
  sources: string[],
  run: (store: Store, config: Config) => Promise<void>,
): Promise<void> {
  const config = await loadConfig(flags.config);
  // Only a server redacts the spans that it stores.
  const isNeeded = flags.resume || config.redact || sources.some(isStoredName) || callsModels(flags, config);
  if (isNeeded || (await hasServer(flags, config)))
    return withServer(flags, (connection) => run(connection, config), config);
  await run(folderRecorder(resolveOptions({ data: flags.data }, config).data), config);
}

function callsModels({ evaluators }: EvaluationFlags, { metrics }: Config): boolean {
  const registry = metricRegistry(metrics);
  return (evaluators ?? metrics.map(({ name }) => name)).some((name) => {
    try {
      return registry.resolve(name).needs;
    } catch {
      // It may be the app's, which has not started yet.
      return false;
    }
  });
}

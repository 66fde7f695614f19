import fs from 'node:fs';
import { PGlite } from '@electric-sql/pglite';
import { NodeFS } from '@electric-sql/pglite/nodefs';
import { messageOf } from '../../model/text.ts';
import { syncPath } from './sync-path.ts';

const SETTINGS = [
  // PGlite's fdatasync does nothing.
  'wal_sync_method=fsync',
  // A new log file is written in full anyway, and filling it first doubles the writes.
  'wal_init_zero=off',
  'wal_level=minimal',
  'max_wal_senders=0',
  'max_wal_size=512MB',
  // Memory that WebAssembly has used is never given back, and the system caches the files anyway.
  'shared_buffers=48MB',
  'maintenance_work_mem=16MB',
  'work_mem=32MB',
  // Analysing holds up every other query, so it samples fewer rows.
  'default_statistics_target=20',
  'random_page_cost=1.1',
  // The log is only watched for crashes.
  'log_min_messages=fatal',
  'log_line_prefix=',
];

/** How PGlite leaves a statement that has failed in the ordinary way. */
const STATEMENT_FAILED = 100;

/** Opens a Postgres data folder. A commit is on disk when it returns. `crash` must end the thread. */
export async function openPglite(folder: string, crash: (reason: string) => never): Promise<PGlite> {
  const startParams = [
    ...PGlite.defaultStartParams.filter((flag) => flag !== '-F'),
    ...SETTINGS.flatMap((setting) => ['-c', setting]),
  ];
  const onStderr = (line: string): boolean => {
    const reason = /^(?:FATAL|PANIC): +(.*)/.exec(line)?.[1];
    return reason ? crash(reason) : false;
  };
  const pglite = await PGlite.create({ fs: new SyncingFS(folder), startParams, onStderr });
  // PGlite swallows whatever is thrown here, and would go on to acknowledge commits from a broken state.
  const step = pglite.Module._PostgresMainLoopOnce;
  pglite.Module._PostgresMainLoopOnce = () => {
    try {
      step();
    } catch (error) {
      throw (error as { status?: number }).status === STATEMENT_FAILED ? error : crash(messageOf(error));
    }
  };
  return pglite;
}

type Stream = { nfd?: number; node: unknown };
type Module = {
  NODEFS: {
    stream_ops: { fsync?: (stream: Stream) => number };
    realPath(node: unknown): string;
    tryFSOperation(operation: () => void): void;
  };
};

/** Emscripten's Node file system ignores fsync, so PGlite never syncs by itself. */
class SyncingFS extends NodeFS {
  override async init(...args: Parameters<NodeFS['init']>): ReturnType<NodeFS['init']> {
    const { emscriptenOpts } = await super.init(...args);
    const addFsync = (module: unknown): void => {
      const { NODEFS } = module as Module;
      NODEFS.stream_ops.fsync = ({ nfd, node }) => {
        NODEFS.tryFSOperation(() => (nfd === undefined ? syncPath(NODEFS.realPath(node)) : fs.fsyncSync(nfd)));
        return 0;
      };
    };
    return { emscriptenOpts: { ...emscriptenOpts, preRun: [...(emscriptenOpts.preRun ?? []), addFsync] } };
  }
}

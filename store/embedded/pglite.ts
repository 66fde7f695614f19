import fs from 'node:fs';
import { dirname, join } from 'node:path';
import { PGlite } from '@electric-sql/pglite';
import { NodeFS } from '@electric-sql/pglite/nodefs';

const SETTINGS = [
  // PGlite's fdatasync does nothing.
  'wal_sync_method=fsync',
  // A new log file is written in full anyway, and filling it first doubles the writes.
  'wal_init_zero=off',
  'wal_level=minimal',
  'max_wal_senders=0',
  'max_wal_size=512MB',
  'work_mem=32MB',
  // Analysing holds up every other query, so it samples fewer rows.
  'default_statistics_target=20',
  'random_page_cost=1.1',
];

/** Opens the Postgres data folder, making it first if need be. A commit is on disk when it returns. */
export async function openPglite(folder: string): Promise<PGlite> {
  if (!fs.existsSync(folder)) await create(folder);
  const startParams = [
    ...PGlite.defaultStartParams.filter((flag) => flag !== '-F'),
    ...SETTINGS.flatMap((setting) => ['-c', setting]),
  ];
  return PGlite.create({ fs: new SyncingFS(folder), startParams });
}

/** A half-made folder cannot be opened, so it is made under another name and appears whole or not at all. */
async function create(folder: string): Promise<void> {
  const draft = `${folder}.new`;
  fs.rmSync(draft, { recursive: true, force: true });
  await (await PGlite.create(draft)).close();
  for (const name of ['', ...fs.readdirSync(draft, { recursive: true, encoding: 'utf8' })]) syncPath(join(draft, name));
  fs.renameSync(draft, folder);
  syncPath(dirname(folder));
}

function syncPath(path: string): void {
  const isFolder = fs.statSync(path).isDirectory();
  // Windows cannot sync a folder, and needs write access to sync a file.
  if (isFolder && process.platform === 'win32') return;
  const descriptor = fs.openSync(path, isFolder ? 'r' : 'r+');
  try {
    fs.fsyncSync(descriptor);
  } finally {
    fs.closeSync(descriptor);
  }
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

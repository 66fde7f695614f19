// A script that writes a new database into the empty folder that it is given, and syncs it.
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { PGlite } from '@electric-sql/pglite';
import { syncPath } from './sync-path.ts';

// Made in memory and copied out, which is twice as quick as PGlite's own way through a tar file.
const pglite = await PGlite.create({ initDbStartParams: ['--no-sync', '-c', 'shared_buffers=1MB'] });
// The templates are never used, and are two thirds of the files to sync.
await pglite.exec('update pg_database set datistemplate = false');
for (const name of ['template0', 'template1']) await pglite.exec(`drop database ${name}`);
const { FS } = pglite.Module;
await pglite.close();

/** Gives the paths that it made. */
function copyOut(from: string, to: string): string[] {
  if (FS.isDir(FS.stat(from).mode)) {
    mkdirSync(to, { recursive: true, mode: 0o700 });
    const names: string[] = FS.readdir(from).filter((name: string) => name !== '.' && name !== '..');
    return [...names.flatMap((name) => copyOut(`${from}/${name}`, join(to, name))), to];
  }
  writeFileSync(to, FS.readFile(from), { mode: 0o600 });
  return [to];
}

for (const path of copyOut(PGlite.paths.PGDATA, process.argv[2] as string)) syncPath(path);
process.exit(0);

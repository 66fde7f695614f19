// Threads, the command line and the dashboard are tested as built. `npm install` has just built them; an edit has not.
import { execSync } from 'node:child_process';
import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';

const builtAt = statSync('dist/.built', { throwIfNoEntry: false })?.mtimeMs ?? 0;

const isNewer = (path) => {
  const stats = statSync(path);
  return stats.isDirectory() ? sourcesIn(path).some(isNewer) : stats.mtimeMs > builtAt;
};
const sourcesIn = (folder) =>
  readdirSync(folder)
    .filter((name) => !/^(\.|dist$|node_modules$|package-lock|testing$)|\.test\.ts$/.test(name))
    .map((name) => join(folder, name));

if (isNewer('.')) execSync('npm run build', { stdio: 'inherit' });

import fs from 'node:fs';

export function syncPath(path: string): void {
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

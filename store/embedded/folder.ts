import { chmod, mkdir, stat, writeFile } from 'node:fs/promises';
import { join } from 'node:path';

const STICKY = 0o1000;

/** Traces hold people's conversations: only the owner may read them, and they must not be committed by accident. */
export async function makePrivate(folder: string): Promise<void> {
  if (await mkdir(folder, { recursive: true, mode: 0o700 })) await writeFile(join(folder, '.gitignore'), '*\n');
  const { mode, uid } = await stat(folder);
  // Others need a folder such as /tmp, or a volume that belongs to them. What is put inside is private by itself.
  const isShared = (mode & STICKY) !== 0 || uid !== process.getuid?.();
  if (!isShared) await chmod(folder, 0o700);
}

import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';

/** It takes Linux and root. */
export const CAN_MOUNT = spawnSync('unshare', ['--mount', 'mount', '-t', 'tmpfs', 'tmpfs', tmpdir()]).status === 0;

/** A file system for one test, in a mount namespace of its own. Commands that start with `wrapper` see it. */
export async function mountSmallDisk(megabytes) {
  const folder = mkdtempSync(join(tmpdir(), 'tracegrade-disk-'));
  const script = `mount -t tmpfs -o size=${megabytes}m tmpfs "$0" && echo mounted && exec cat`;
  const holder = spawn('unshare', ['--mount', 'sh', '-c', script, folder]);
  onTestFinished(async () => {
    holder.stdin.end();
    await once(holder, 'exit');
    rmSync(folder, { recursive: true });
  });
  await once(holder.stdout, 'data');
  const wrapper = ['nsenter', '--mount', `--target=${holder.pid}`];
  const inside = (...command) => spawnSync(wrapper[0], [...wrapper.slice(1), ...command]);
  const filler = join(folder, 'filler');
  return {
    folder,
    wrapper,
    /** Uses up all room but `leftMb`. */
    fill: (leftMb = 0) => {
      inside('dd', 'if=/dev/zero', `of=${filler}`, 'bs=1M', 'oflag=append', 'conv=notrunc');
      inside('truncate', `--size=-${leftMb}M`, filler);
    },
    makeRoom: () => inside('rm', filler),
  };
}

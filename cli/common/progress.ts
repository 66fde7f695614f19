export type Progress = { advance(count?: number): void; stop(): void };

const WIDTH = 24;
const REDRAW_MS = 100;

/** Draws a bar on standard error, or a count if the total is unknown. A log or a pipe gets nothing. */
export function startProgress(label: string, total?: number): Progress {
  const { stderr } = process;
  let done = 0;
  function draw(): void {
    const filled = total ? Math.floor((WIDTH * Math.min(done, total)) / total) : 0;
    const state = total ? `${'█'.repeat(filled).padEnd(WIDTH, '░')} ${done}/${total}` : done;
    stderr.write(`\r${label} ${state}\x1b[K`);
  }
  const timer = stderr.isTTY ? setInterval(draw, REDRAW_MS).unref() : undefined;
  return {
    advance(count = 1) {
      done += count;
    },
    stop() {
      clearInterval(timer);
      if (timer) stderr.write('\r\x1b[K');
    },
  };
}

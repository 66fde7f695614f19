const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;
const kills = new Set<() => void>();

function killAll(): void {
  for (const kill of kills) kill();
}

function onSignal(signal: NodeJS.Signals): void {
  listen('off');
  // Another handler decides whether the process ends. With none, the signal takes its usual course.
  if (process.listenerCount(signal) > 0) setImmediate(() => listen(kills.size > 0 ? 'prependListener' : 'off'));
  else {
    killAll();
    process.kill(process.pid, signal);
  }
}

function listen(method: 'prependListener' | 'off'): void {
  for (const signal of SIGNALS) process.off(signal, onSignal)[method](signal, onSignal);
}

/** Calls `kill` if this process ends first, so that no child is left running. Gives a function that calls it off. */
export function killAtExit(kill: () => void): () => void {
  if (kills.add(kill).size === 1) {
    process.on('exit', killAll);
    listen('prependListener');
  }
  return () => {
    if (!kills.delete(kill) || kills.size > 0) return;
    process.off('exit', killAll);
    listen('off');
  };
}

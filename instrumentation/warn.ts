import { writeSync } from 'node:fs';

const REPEAT_AFTER_MS = 60_000;
const lastWarned = new Map<string, number>();

/** Tells the developer of a problem that must not break their app, at most once a minute for each topic. */
export function warn(topic: string, message: string): void {
  if (Date.now() - (lastWarned.get(topic) ?? 0) < REPEAT_AFTER_MS) return;
  lastWarned.set(topic, Date.now());
  try {
    // Not `process.emitWarning`, which prints on a tick that an exiting process never reaches.
    writeSync(2, `tracegrade: ${message}\n`);
  } catch {
    // Standard error is closed or full.
  }
}

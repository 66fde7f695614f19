import type { CallKind } from './call-kinds.ts';

/** Where a function is: the keys that lead to it from a file's default export. */
export type Place = { file: string; path: (string | number)[] };

export type Request = { id: number; kind: CallKind; place: Place; argument: unknown; timeoutMs: number };

/** `stalled` marks a failure that costs time: a hang, or the end of the thread. */
export type CallResult<Value = unknown> = { value: Value } | { error: string; stalled?: true };

export type Reply = { id: number; result: CallResult };

/** `pulse` can be read even while the thread is stuck, and after it has died. */
export type ThreadData = { files: string[]; pulse: Int32Array };

/** In `pulse`: a count that rises while the thread makes progress. It stays 0 until the files are loaded. */
export const BEATS = 0;
/** In `pulse`: the id of the call whose code ran last, or 0. */
export const RUNNING = 1;

export const BEAT_MS = 50;

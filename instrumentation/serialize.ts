import { cutText } from '../model/text.ts';

/** The characters of text in one recorded value. */
export const MAX_VALUE_LENGTH = 4_000_000;
const MAX_DEPTH = 64;
// Counts each value as a few characters, which also bounds the work on a graph that repeats its nodes.
const VALUE_COST = 8;

type Limits = { text: number; items: number };
type Walk = { budget: number; hidden: readonly unknown[] };

// Shortening every long part alike keeps the shape, and so the last message of a long conversation.
const SHRINKING: Limits[] = [
  { text: Infinity, items: Infinity },
  { text: 3_000_000, items: 100_000 },
  { text: 250_000, items: 10_000 },
  { text: 16_000, items: 1000 },
  { text: 1000, items: 100 },
  { text: 100, items: 10 },
];

/** Valid JSON of bounded size for any value that holds data. Never throws. `hidden` values are left out. */
export function serialize(value: unknown, hidden: readonly unknown[] = []): string | undefined {
  if (value === undefined) return undefined;
  try {
    if (isPlain(value, 0, { budget: MAX_VALUE_LENGTH, hidden })) return JSON.stringify(value);
  } catch {
    // A getter threw. The copy below marks which.
  }
  for (const limits of SHRINKING) {
    const copier = new Copier(limits, hidden);
    const copy = copier.read({ value }, 'value');
    if (copier.budget >= 0) return JSON.stringify(copy);
  }
  return '"[too large]"';
}

/** Whether `JSON.stringify` alone gives the right result, as it nearly always does. */
function isPlain(value: unknown, depth: number, walk: Walk): boolean {
  walk.budget -= typeof value === 'string' ? value.length + VALUE_COST : VALUE_COST;
  if (walk.budget < 0 || (walk.hidden.length > 0 && walk.hidden.includes(value))) return false;
  if (typeof value !== 'object' || value === null) return typeof value !== 'bigint' && typeof value !== 'function';
  if (depth >= MAX_DEPTH) return false;
  if (Array.isArray(value)) {
    for (const item of value) if (!isPlain(item, depth + 1, walk)) return false;
    return true;
  }
  if (Object.getPrototypeOf(value) !== Object.prototype) return false;
  for (const key in value) {
    walk.budget -= key.length;
    if (!isPlain((value as Record<string, unknown>)[key], depth + 1, walk)) return false;
  }
  return true;
}

/** Streams, sockets and requests hold no data of their own, and their insides hold credentials. */
function isHandle(value: object): boolean {
  if (Object.getPrototypeOf(value) === Object.prototype) return false;
  return Symbol.asyncIterator in value || 'emit' in value || Symbol.toStringTag in value;
}

class Copier {
  budget = MAX_VALUE_LENGTH;
  readonly #limits: Limits;
  readonly #hidden: readonly unknown[];
  readonly #ancestors: object[] = [];

  constructor(limits: Limits, hidden: readonly unknown[]) {
    this.#limits = limits;
    this.#hidden = hidden;
  }

  read(owner: object, key: string | number): unknown {
    this.budget -= VALUE_COST;
    if (this.budget < 0) return null;
    try {
      return this.#copy(Reflect.get(owner, key));
    } catch {
      return '[unreadable]';
    }
  }

  #copy(value: unknown): unknown {
    if (this.#hidden.includes(value)) return '[run context]';
    if (typeof value === 'string') return this.#text(value);
    if (typeof value === 'bigint') return this.#text(String(value));
    if (typeof value === 'function') return undefined;
    if (typeof value !== 'object' || value === null) return value;
    if (this.#ancestors.includes(value)) return '[circular]';
    if (this.#ancestors.length >= MAX_DEPTH) return '[too deep]';
    this.#ancestors.push(value);
    try {
      return this.#object(value);
    } finally {
      this.#ancestors.pop();
    }
  }

  #object(value: object): unknown {
    if (Array.isArray(value)) return this.#list(value);
    if (ArrayBuffer.isView(value) || value instanceof ArrayBuffer) return `[${value.byteLength} bytes]`;
    if (value instanceof Error) return this.#fields({ name: value.name, message: value.message });
    if (value instanceof Map) return this.#fields(Object.fromEntries(value));
    if (value instanceof Set) return this.#list([...value]);
    if ('toJSON' in value && typeof value.toJSON === 'function') return this.#copy(value.toJSON());
    if (!isHandle(value)) return this.#fields(value);
    // A name in place of a flow's whole result, such as its `Response`, would be taken for the answer.
    return this.#ancestors.length > 1 ? `[${value.constructor?.name || 'object'}]` : undefined;
  }

  #text(text: string): string {
    const { text: limit } = this.#limits;
    const kept = text.length > limit ? `${cutText(text, limit)} [cut from ${text.length} characters]` : text;
    this.budget -= kept.length;
    return kept;
  }

  #list(list: unknown[]): unknown[] {
    const { items } = this.#limits;
    const copy: unknown[] = [];
    for (let index = 0; index < list.length && this.budget >= 0; index++) {
      if (index === items / 2 && list.length > items) {
        copy.push(`[${list.length - items} items cut]`);
        index += list.length - items;
      }
      copy.push(this.read(list, index));
    }
    return copy;
  }

  #fields(owner: object): object {
    const keys = Object.keys(owner);
    const copy: Record<string, unknown> = Object.create(null);
    for (const key of keys.slice(0, this.#limits.items)) {
      if (this.budget < 0) break;
      copy[this.#text(key)] = this.read(owner, key);
    }
    if (keys.length > this.#limits.items) copy['…'] = `[${keys.length - this.#limits.items} keys cut]`;
    return copy;
  }
}

import { type Json, parseJson } from '../../model/json.ts';
import type { LogRecord, Span } from '../../model/span.ts';
import { asText } from '../messages/values.ts';

/** A span with its log records, as dialects read it. JSON in an attribute is parsed when first asked for, once. */
export class RecordedSpan {
  readonly span: Span;
  readonly logs: readonly LogRecord[];
  #parsed: Map<string, Json> | undefined;

  constructor(span: Span, logs: readonly LogRecord[]) {
    this.span = span;
    this.logs = logs;
  }

  has(key: string): boolean {
    return this.span.attributes.has(key);
  }

  /** The attribute as it was sent. An empty one is as good as missing. */
  get(key: string): Json | undefined {
    return this.span.attributes.get(key) ?? undefined;
  }

  text(key: string): string | undefined {
    return asText(this.span.attributes.get(key));
  }

  /** An attribute that is always JSON text, even for a string. Text that does not parse stays text. */
  json(key: string): Json | undefined {
    const value = this.get(key);
    if (typeof value !== 'string') return value;
    this.#parsed ??= new Map();
    let parsed = this.#parsed.get(key);
    if (parsed === undefined) {
      parsed = parseJson(value);
      if (parsed === undefined) parsed = value;
      this.#parsed.set(key, parsed);
    }
    return parsed;
  }

  /** An attribute that holds a string bare, and an object or list as JSON text. */
  value(key: string): Json | undefined {
    const parsed = this.json(key);
    return typeof parsed === 'object' && parsed !== null ? parsed : this.get(key);
  }

  /** The attributes whose keys start with `prefix`, by the rest of the key. */
  under(prefix: string): [string, Json][] {
    const found: [string, Json][] = [];
    for (const key of this.span.attributes.keys()) {
      if (key.startsWith(prefix)) found.push([key.slice(prefix.length), this.get(key) ?? null]);
    }
    return found;
  }
}

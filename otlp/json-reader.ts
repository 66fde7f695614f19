import type { Json } from '../model/json.ts';
import type { Tally } from './limits.ts';
import { viewOf } from './wire.ts';

/** The text is not JSON, so nothing after this point can be read. */
export class BrokenJson extends Error {}

export type Output = { bytes: Buffer; view: DataView };

const code = (character: string): number => character.charCodeAt(0);

export const OPEN_OBJECT = code('{');
export const OPEN_ARRAY = code('[');
export const QUOTE = code('"');
const BACKSLASH = code('\\');
const COMMA = code(',');
const COLON = code(':');
const SPACE = code(' ');
const END = -1;

/** Far above the nesting that a value may have, so that a span with too deep a value is still rejected alone. */
const MAX_DEPTH = 2000;

const ESCAPES = new Uint8Array(256);
for (const letter of '"\\/bfnrt') ESCAPES[code(letter)] = code(JSON.parse(`"\\${letter}"`));

/**
 * A cursor over JSON in UTF-8. Against `JSON.parse` it saves turning text into strings and back, which is most of the
 * cost of a request, holds no tree of objects, and rounds no integer.
 */
export class JsonReader {
  readonly #bytes: Buffer;
  readonly #view: DataView;
  readonly #tally: Tally;
  pos: number;

  constructor(bytes: Buffer, tally: Tally) {
    this.#bytes = bytes;
    this.#view = viewOf(bytes);
    this.#tally = tally;
    this.pos = bytes.toString('utf8', 0, 3) === '\uFEFF' ? 3 : 0;
  }

  /** The next byte that is not white space. */
  peek(): number {
    for (; ; this.pos++) {
      const byte = this.#bytes[this.pos] ?? END;
      if (byte !== SPACE && byte !== 10 && byte !== 13 && byte !== 9) return byte;
    }
  }

  /** Steps into an object or array, and tells whether it has a first item. */
  enter(open: number): boolean {
    this.#tally.value();
    this.#expect(open);
    // Each closing bracket is two above its opening one.
    return !this.#take(open + 2);
  }

  /** Steps to the next item, or else out of the object or array. */
  next(open: number): boolean {
    if (this.#take(COMMA)) return true;
    this.#expect(open + 2);
    return false;
  }

  /** Reads a key and its colon. The keys in `likely` are recognised without making a string. */
  key(likely: readonly string[] = []): string {
    if (this.peek() !== QUOTE) throw this.#unexpected();
    const key = this.#takeOneOf(likely) ?? this.#string();
    this.#expect(COLON);
    return key;
  }

  takeNull(): boolean {
    return this.peek() === code('n') && this.value() === null;
  }

  /** Reads any value. Objects and arrays are checked and come back empty; a long integer comes back as its digits. */
  value(depth = 0): Json {
    const first = this.peek();
    if (first !== OPEN_OBJECT && first !== OPEN_ARRAY) {
      this.#tally.value();
      return first === QUOTE ? this.#string() : this.#literal();
    }
    if (depth > MAX_DEPTH) throw new BrokenJson(`it is nested more than ${MAX_DEPTH} deep`);
    for (let more = this.enter(first); more; more = this.next(first)) {
      if (first === OPEN_OBJECT) this.key();
      this.value(depth + 1);
    }
    return first === OPEN_OBJECT ? {} : [];
  }

  /**
   * Writes the string at the cursor to `out` as UTF-8, which is never longer, and gives the position after it.
   * Up to four bytes past that position are overwritten.
   */
  copyString({ bytes: out, view: outView }: Output, start: number): number {
    const bytes = this.#bytes;
    const view = this.#view;
    const lastWord = bytes.length - 4;
    let at = start;
    for (let pos = this.pos + 1; ; ) {
      while (pos <= lastWord) {
        const word = view.getInt32(pos, true);
        outView.setInt32(at, word, true);
        const special = specialBytes(word);
        if (special !== 0) {
          const plain = (31 - Math.clz32(special & -special)) >> 3;
          pos += plain;
          at += plain;
          break;
        }
        pos += 4;
        at += 4;
      }
      const byte = bytes[pos++] ?? END;
      if (byte !== QUOTE && byte !== BACKSLASH && byte >= SPACE) out[at++] = byte;
      else if (byte === BACKSLASH && ESCAPES[bytes[pos] ?? 0]) out[at++] = ESCAPES[bytes[pos++] ?? 0] ?? 0;
      else if (byte === QUOTE) {
        this.pos = pos;
        return at;
      } else {
        this.pos = pos - 1;
        at += out.write(this.#unicodeEscapes(), at);
        pos = this.pos;
      }
    }
  }

  finish(): void {
    if (this.peek() !== END) throw this.#unexpected();
  }

  /** A whole run at once, so that the halves of a pair stay together. */
  #unicodeEscapes(): string {
    const start = this.pos;
    while (this.#bytes[this.pos] === BACKSLASH && this.#bytes[this.pos + 1] === code('u')) this.pos += 6;
    if (this.pos === start) throw this.#unexpected();
    return this.#parse(start, '"') as string;
  }

  #string(): string {
    const bytes = this.#bytes;
    const start = this.pos;
    let pos = start + 1;
    let plain = true;
    for (let byte = bytes[pos]; byte !== QUOTE && byte !== undefined; byte = bytes[++pos]) {
      if (byte === BACKSLASH) pos++;
      plain &&= byte !== BACKSLASH && byte >= SPACE;
    }
    this.pos = pos + 1;
    return plain && pos < bytes.length ? bytes.toString('utf8', start + 1, pos) : (this.#parse(start) as string);
  }

  #literal(): Json {
    const start = this.pos;
    while (isInLiteral(this.#bytes[this.pos] ?? END)) this.pos++;
    const value = this.#parse(start);
    if (typeof value !== 'number' || Math.abs(value) <= Number.MAX_SAFE_INTEGER) return value;
    const digits = this.#bytes.toString('latin1', start, this.pos);
    return /^-?\d{1,20}$/.test(digits) ? digits : value;
  }

  #parse(start: number, around = ''): Json {
    try {
      return JSON.parse(around + this.#bytes.toString('utf8', start, this.pos) + around);
    } catch {
      this.pos = start;
      throw this.#unexpected();
    }
  }

  #takeOneOf(names: readonly string[]): string | undefined {
    const bytes = this.#bytes;
    const start = this.pos + 1;
    for (const name of names) {
      if (bytes[start + name.length] !== QUOTE) continue;
      let same = 0;
      while (same < name.length && bytes[start + same] === name.charCodeAt(same)) same++;
      if (same < name.length) continue;
      this.pos = start + same + 1;
      return name;
    }
    return undefined;
  }

  #take(byte: number): boolean {
    if (this.peek() !== byte) return false;
    this.pos++;
    return true;
  }

  #expect(byte: number): void {
    if (!this.#take(byte)) throw this.#unexpected();
  }

  #unexpected(): BrokenJson {
    return new BrokenJson(this.pos < this.#bytes.length ? `it goes wrong at byte ${this.pos}` : 'it ends too soon');
  }
}

/** Of four bytes, sets the top bit of the first that is a control character, a quote or a backslash, and of none before. */
function specialBytes(word: number): number {
  // Subtracting borrows from a byte only if it is below what is subtracted.
  const borrowed = (word - 0x20202020) | ((word ^ 0x22222222) - 0x01010101) | ((word ^ 0x5c5c5c5c) - 0x01010101);
  return borrowed & ~word & 0x80808080;
}

function isInLiteral(byte: number): boolean {
  return byte > QUOTE && byte !== COMMA && byte !== OPEN_OBJECT + 2 && byte !== OPEN_ARRAY + 2;
}

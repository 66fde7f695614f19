import { faultAt, MAX_ROW_BYTES, type Origin } from '../row.ts';

/** The text of one value. `listed`: it is an item of the file's outer list. */
export type Piece = { text: string; line: number; listed: boolean };

/**
 * Cuts text that arrives in chunks into its JSON values: the items of one outer list, or values that follow each
 * other, on one line each or not. It follows only brackets, strings and comments, and leaves the rest to a parser.
 */
export class JsonSplitter {
  readonly #origin: Origin;
  #list: 'unseen' | 'absent' | 'open' | 'closed' = 'unseen';
  #inside: 'code' | 'string' | 'escape' | 'slash' | 'line comment' | 'comment' | 'star' = 'code';
  #quote = '';
  #depth = 0;
  #line = 1;
  #afterReturn = false;
  /** The line on which the current value began, or 0 between values. */
  #began = 0;
  #held = '';

  constructor(origin: Origin) {
    this.#origin = origin;
  }

  push(chunk: string): Piece[] {
    const pieces: Piece[] = [];
    let from = 0;
    const cut = (end: number): void => {
      pieces.push({ text: this.#held + chunk.slice(from, end), line: this.#began, listed: this.#list === 'open' });
      this.#held = '';
      this.#began = 0;
    };
    for (let at = 0; at < chunk.length; at++) {
      if (this.#inside === 'string') at = this.#skipText(chunk, at);
      const char = chunk[at];
      if (char === undefined) break;
      const endsLine = char === '\n' || char === '\r';
      if (endsLine && !(char === '\n' && this.#afterReturn)) this.#line++;
      this.#afterReturn = char === '\r';
      if (this.#inside !== 'code') {
        this.#stepInside(char, endsLine);
        continue;
      }
      if (this.#depth === 0) {
        const separates = char <= ' ' || char === '\uFEFF' || char === ',' || char === '/' || char === ']';
        if (this.#began && separates) cut(at);
        if (!this.#began && this.#begins(char, separates)) from = at;
        if (!this.#began) continue;
      }
      if (char === '"' || char === "'") [this.#inside, this.#quote] = ['string', char];
      else if (char === '/') this.#inside = 'slash';
      else if (char === '{' || char === '[') this.#depth++;
      else if ((char === '}' || char === ']') && --this.#depth <= 0) {
        this.#depth = 0;
        cut(at + 1);
      }
    }
    if (this.#began) this.#held += chunk.slice(from);
    if (this.#held.length > MAX_ROW_BYTES) this.#fail(`a row is not closed within ${MAX_ROW_BYTES >> 20} MB.`);
    return pieces;
  }

  end(): Piece[] {
    const pieces = this.push(' ');
    if (this.#began) this.#fail('a bracket or quote that opens here is never closed.');
    if (this.#list === 'open') this.#fail('the file ends before its list is closed, so it may have been cut short.');
    if (this.#inside === 'comment') this.#fail('a comment is never closed.');
    return pieces;
  }

  /** Most of a file is text in strings, so this loop is kept tight. */
  #skipText(chunk: string, from: number): number {
    const quote = this.#quote.charCodeAt(0);
    let at = from;
    for (; at < chunk.length; at++) {
      const code = chunk.charCodeAt(at);
      if (code === quote || code === 92 || code === 10) break;
    }
    return at;
  }

  #stepInside(char: string, endsLine: boolean): void {
    const inside = this.#inside;
    if (inside === 'string') {
      if (endsLine) this.#fail(`a quote is not closed on line ${this.#line - 1}. Write a line break in text as \\n.`);
      this.#inside = char === '\\' ? 'escape' : 'code';
    } else if (inside === 'escape') this.#inside = 'string';
    else if (inside === 'slash') {
      if (char !== '/' && char !== '*') this.#fail('this is not JSON: there is a "/" outside quotes.');
      this.#inside = char === '/' ? 'line comment' : 'comment';
    } else if (inside === 'line comment') this.#inside = endsLine ? 'code' : inside;
    else if (char === '*') this.#inside = 'star';
    else this.#inside = inside === 'star' && char === '/' ? 'code' : 'comment';
  }

  /** Takes a character between values, and says whether it begins the next. */
  #begins(char: string, separates: boolean): boolean {
    if (char === '/') this.#inside = 'slash';
    else if (char === '[' && this.#list === 'unseen') this.#list = 'open';
    else if (char === ']') {
      if (this.#list !== 'open') this.#fail('this is not JSON: a "]" closes nothing.');
      this.#list = 'closed';
    } else if (!separates) {
      if (this.#list === 'closed') this.#fail('more follows the list of rows. A row must not itself be a list.');
      if (this.#list === 'unseen') this.#list = 'absent';
      this.#began = this.#line;
    }
    return this.#began > 0;
  }

  #fail(cause: string): never {
    throw faultAt({ origin: this.#origin, at: this.#began || this.#line }, cause);
  }
}

import { faultAt, MAX_ROW_BYTES, type Origin } from '../row.ts';
import type { Header } from './csv-header.ts';

/**
 * Cuts text that arrives in chunks into records. A quote inside a bare cell is text, as in `a 5" nail`, but a quoted
 * cell must close properly. General parsers allow both or neither, and so take an unclosed quote for one long cell.
 */
export class CsvSplitter {
  readonly #origin: Origin;
  readonly #header: Header;
  readonly #cellEnd: RegExp;
  #state: 'before' | 'bare' | 'quoted' | 'after quote' | 'after return' = 'before';
  #cells: string[] = [];
  #cell = '';
  #length = 0;
  #row: number;

  constructor(header: Header, origin: Origin) {
    this.#origin = origin;
    this.#header = header;
    this.#cellEnd = new RegExp(`[${header.delimiter}\r\n]`, 'g');
    this.#row = header.line;
  }

  push(chunk: string): { cells: string[]; at: number }[] {
    const records: { cells: string[]; at: number }[] = [];
    for (let at = 0; at < chunk.length; at++) {
      if (this.#state === 'after return') {
        this.#state = 'before';
        if (chunk[at] === '\n') continue;
      }
      if (this.#state === 'before') {
        if (chunk[at] === ' ' && this.#header.padded) continue;
        this.#state = chunk[at] === '"' ? 'quoted' : 'bare';
        if (this.#state === 'quoted') continue;
      }
      if (this.#state !== 'after quote') {
        const end = this.#endOfText(chunk, at);
        this.#cell += chunk.slice(at, end);
        at = end;
        if (at === chunk.length) break;
      }
      const char = chunk[at];
      if (this.#state === 'quoted') this.#state = 'after quote';
      else if (char === '"') {
        this.#cell += char;
        this.#state = 'quoted';
      } else if (char === this.#header.delimiter || char === '\n' || char === '\r') {
        this.#cells.push(this.#cell);
        this.#cell = '';
        this.#state = char === '\r' ? 'after return' : 'before';
        if (char !== this.#header.delimiter) records.push({ cells: this.#cells.splice(0), at: this.#row++ });
      } else if (char !== ' ') this.#fail('a quote is not closed, or text follows it. Inside quotes, write " as "".');
    }
    this.#length = records.length > 0 ? 0 : this.#length + chunk.length;
    if (this.#length > MAX_ROW_BYTES) this.#fail(`the row does not end within ${MAX_ROW_BYTES >> 20} MB.`);
    return records;
  }

  end(): { cells: string[]; at: number }[] {
    if (this.#state === 'quoted') this.#fail('a quote is not closed.');
    return this.push('\n');
  }

  #endOfText(chunk: string, from: number): number {
    if (this.#state === 'quoted') {
      const quote = chunk.indexOf('"', from);
      return quote < 0 ? chunk.length : quote;
    }
    this.#cellEnd.lastIndex = from;
    return this.#cellEnd.test(chunk) ? this.#cellEnd.lastIndex - 1 : chunk.length;
  }

  #fail(cause: string): never {
    throw faultAt({ origin: this.#origin, at: this.#row }, cause);
  }
}

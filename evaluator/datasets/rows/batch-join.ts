import { isObject, type Json, type JsonObject, jsonText } from '../../../model/json.ts';
import type { Row } from '../row.ts';

/** Lines wait as bytes, since the collector lets the heap grow to several times what is on it. */
type Waiting = Omit<Row, 'value'> & { line: Buffer; key?: string };

/**
 * Joins the output of a batch job to its input, by OpenAI's `custom_id` or the Gemini API's `key`. Either may come
 * first, in one file or several. Rows keep the order of the input, so those behind a line with no output yet wait too.
 */
export class BatchJoin {
  readonly #queue: (Waiting | undefined)[] = [];
  #next = 0;
  /** Several lines have one key if files of several jobs are read together. */
  readonly #outputs = new Map<string, Waiting[]>();
  #sawOutput = false;

  /** Keeps a row if it must wait, and says whether it did. */
  holds(row: Row): boolean {
    const { kind, key } = lineOf(row.value);
    if (!kind && this.#next === this.#queue.length) return false;
    const waiting = { origin: row.origin, at: row.at, line: Buffer.from(JSON.stringify(row.value)), key };
    if (kind === 'output') {
      this.#sawOutput = true;
      const twins = this.#outputs.get(key);
      if (twins) twins.push(waiting);
      else this.#outputs.set(key, [waiting]);
    } else this.#queue.push(waiting);
    return true;
  }

  /** The rows that can go now. At the end of all sources, that is every row. */
  *release(atEnd: boolean): Iterable<Row> {
    for (let input = this.#queue[this.#next]; input; input = this.#queue[this.#next]) {
      const { origin, at, line, key } = input;
      const output = key === undefined ? undefined : this.#takeOutput(key);
      if (key !== undefined && !output && !atEnd) return;
      this.#queue[this.#next++] = undefined;
      const missing: JsonObject = this.#sawOutput ? { error: 'The batch output has no line for this request.' } : {};
      const value = JSON.parse(line.toString());
      yield { origin, at, value: key === undefined ? value : joined(key, value, output ?? missing) };
    }
    if (!atEnd) return;
    for (const [key, outputs] of this.#outputs) {
      for (const { origin, at, line } of outputs)
        yield { origin, at, value: joined(key, {}, JSON.parse(line.toString())) };
    }
  }

  #takeOutput(key: string): JsonObject | undefined {
    const outputs = this.#outputs.get(key);
    const output = outputs?.shift();
    if (outputs?.length === 0) this.#outputs.delete(key);
    return output && JSON.parse(output.line.toString());
  }
}

function lineOf(row: Json): { kind: 'input' | 'output'; key: string } | { kind?: never; key?: never } {
  const id = isObject(row) ? (row.custom_id ?? row.key) : undefined;
  if (!isObject(row) || id === undefined || id === null) return {};
  const key = jsonText(id);
  const asks = isObject(row.request) || (row.custom_id !== undefined && isObject(row.body));
  if (asks && !row.response && !row.error) return { kind: 'input', key };
  if (!('response' in row || 'error' in row)) return {};
  const isOutput = Object.keys(row).every((name) => OUTPUT_KEYS.includes(name) || row[name] === null);
  return isOutput ? { kind: 'output', key } : {};
}

const OUTPUT_KEYS = ['id', 'custom_id', 'key', 'response', 'error'];

function joined(testCaseId: string, input: JsonObject, { response = null, error = null }: JsonObject): JsonObject {
  const { custom_id, key, method, url, body, request, ...columns } = input;
  return { ...columns, testCaseId, request: request ?? body ?? null, response, error };
}

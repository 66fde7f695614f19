import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { evaluate, writeOutput } from '../index.ts';

function* lines(count: number): Iterable<string> {
  for (let start = 0; start < count; start += 1000) {
    const rows = Array.from({ length: Math.min(1000, count - start) }, (_, at) => ({
      prompt: `When will order ${start + at} arrive?`,
      response: `Order ${start + at} left the warehouse today and should arrive within ${at % 7} days.`,
      reference: `Order ${start + at} should arrive within ${at % 5} days.`,
    }));
    yield rows.map((row) => `${JSON.stringify(row)}\n`).join('');
  }
}

async function measure(name: string, work: () => Promise<unknown>): Promise<void> {
  const [cpu, started] = [process.cpuUsage(), performance.now()];
  await work();
  const { user, system } = process.cpuUsage(cpu);
  const seconds = `${((performance.now() - started) / 1000).toFixed(1)} s (${((user + system) / 1e6).toFixed(1)} s of CPU)`;
  console.log(`${name}: ${seconds}, peak memory ${Math.round(process.resourceUsage().maxRSS / 1024)} MB`);
}

/** `[ROWS]`: prints the time and memory that the row runner takes. */
export async function benchRows([rows = '1000000']: string[]): Promise<void> {
  const count = Number(rows);
  if (!Number.isInteger(count) || count < 1)
    throw new Error(`The number of rows must be a whole number above 0, not "${rows}".`);
  const folder = await mkdtemp(join(tmpdir(), 'tracegrade-rows-'));
  try {
    const module = join(folder, 'flow.ts');
    await writeOutput(module, ['export default (text: string) => text;']);
    const questions = Array.from({ length: 100 }, (_, at) => `Question ${at}`);
    await measure('100 rows of an instant flow', () => evaluate({ dataset: questions, target: { module } }));

    const dataset = join(folder, 'rows.jsonl');
    await writeOutput(dataset, lines(count));
    const metrics = ['exact_match', 'bleu', 'rouge_l'];
    await measure(`${count} rows scored`, () => evaluate({ dataset, metrics, keepRows: false }));
  } finally {
    await rm(folder, { recursive: true });
  }
}

// Measures the row runner: node dist/bench/rows.js [rows]
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { evaluate, writeOutput } from '../index.ts';

const count = Number(process.argv[2] ?? 1_000_000);
const folder = await mkdtemp(join(tmpdir(), 'tracegrade-bench-'));

function* lines(): Iterable<string> {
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

try {
  const module = join(folder, 'flow.ts');
  await writeOutput(module, ['export default (text: string) => text;']);
  const questions = Array.from({ length: 100 }, (_, at) => `Question ${at}`);
  await measure('100 rows of an instant flow', () => evaluate({ dataset: questions, target: { module } }));

  const dataset = join(folder, 'rows.jsonl');
  await writeOutput(dataset, lines());
  const metrics = ['exact_match', 'bleu', 'rouge_l'];
  await measure(`${count} rows scored`, () => evaluate({ dataset, metrics, keepRows: false }));
} finally {
  await rm(folder, { recursive: true });
}

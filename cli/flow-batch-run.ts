import type { Command } from 'commander';
import type { EvalCase } from '../model/eval-case.ts';
import type { Json } from '../model/json.ts';
import { startProgress } from './common/progress.ts';
import { withServer } from './common/with-server.ts';
import { type OpenedTarget, withTarget } from './common/with-target.ts';
import { addFlowOptions, type FlowFlags, labelOf, outcomeOf } from './flow-run.ts';

type Result = { outcome: Record<string, Json>; traceId: string | null };

const LISTED_FAILURES = 10;

export function addFlowBatchRun(program: Command): void {
  const command = program
    .command('flow:batchRun')
    .description('run a flow on each input in a file, and store the traces under a label')
    .argument('<flow>', 'a flow, a target in the config, provider/model or an http(s) address')
    .argument('<file>', 'a list of inputs, or of rows with an `input`');
  addFlowOptions(command).action(run);
}

async function run(name: string, file: string, flags: FlowFlags, command: Command): Promise<void> {
  const { UserError } = await import('../model/errors.ts');
  const { writeOutput } = await import('../evaluator/datasets/output.ts');
  const { readDataset } = await import('../evaluator/datasets/read.ts');
  const label = labelOf(flags, command);
  // Read to its end first, so that a fault in the last row costs no call.
  const cases: EvalCase[] = [];
  for await (const evalCase of readDataset(file, { bareInputs: true })) cases.push(evalCase);
  if (cases.length === 0) throw new UserError(`${file} has no inputs.`);
  const finished: Result[] = [];
  let stopped: unknown;

  async function runAll(): Promise<void> {
    await withServer(flags, (connection) =>
      withTarget(name, flags, connection, (opened) => runCases(cases, opened, label, finished)),
    ).catch((error) => {
      // What was paid for is still written.
      if (finished.length === 0) throw error;
      stopped = error;
    });
  }
  async function* written(): AsyncIterable<string> {
    await runAll();
    yield `${JSON.stringify(
      finished.flatMap(({ outcome }) => outcome),
      null,
      2,
    )}\n`;
  }
  // The file is opened first, so that nothing is run whose result cannot be saved.
  await (flags.output ? writeOutput(flags.output, written()) : runAll());
  report(finished, cases.length, label, flags);
  if (stopped) throw stopped;
}

/** Puts each result at its input's place in `finished`, which has gaps if the run is stopped. */
async function runCases(
  cases: EvalCase[],
  { signal, ...opened }: OpenedTarget,
  label: string,
  finished: Result[],
): Promise<void> {
  const { runRows } = await import('../evaluator/runs/run-rows.ts');
  const { genkitRow } = await import('../evaluator/datasets/formats/genkit.ts');
  const progress = startProgress(`Running ${opened.target.name}`, cases.length);
  try {
    const rows = runRows(cases, {
      metrics: [],
      inference: { ...opened, label },
      signal,
      onRow(row) {
        finished[row.index] = {
          outcome: outcomeOf(row, genkitRow(cases[row.index] as EvalCase).input),
          traceId: row.evalCase.traceIds[0] ?? null,
        };
        progress.advance();
      },
    });
    for await (const _ of rows);
  } finally {
    progress.stop();
  }
}

function report(finished: Result[], inputs: number, label: string, { json, output }: FlowFlags): void {
  const results = finished.flatMap(({ outcome, traceId }) => ({ ...outcome, traceId }));
  const failures = finished.flatMap(({ outcome: { error } }, index) =>
    error === undefined ? [] : `Input ${index + 1} failed: ${error}`,
  );
  if (json) console.log(JSON.stringify({ label, inputs, failed: failures.length, results }, null, 2));
  else if (!output) finished.forEach(({ outcome }) => void console.log(JSON.stringify(outcome)));
  for (const failure of failures.slice(0, LISTED_FAILURES)) console.error(failure);
  console.error(`Ran ${results.length} of ${inputs} inputs under the label "${label}"; ${failures.length} failed.`);
  if (failures.length > 0) process.exitCode = 1;
}

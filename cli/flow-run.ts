import type { Command } from 'commander';
import type { Json } from '../model/json.ts';
import type { RowResult } from '../model/run.ts';
import { withServer } from './common/with-server.ts';
import { addTargetOptions, jsonArgument, type TargetFlags, withTarget } from './common/with-target.ts';

export type FlowFlags = TargetFlags & { label?: string; output?: string; json?: boolean };

export function addFlowRun(program: Command): void {
  const command = program
    .command('flow:run')
    .description('run a flow once, print its result and store its trace')
    .argument('<flow>', 'a flow, a target in the config, provider/model or an http(s) address')
    .argument('[input]', 'its input, as JSON')
    .option('-s, --stream', 'print each chunk of a streamed answer as it comes');
  addFlowOptions(command).action(run);
}

export function addFlowOptions(command: Command): Command {
  command
    .option('-l, --label <label>', 'for the traces, to find them again (default: the command and the time)')
    .option('-o, --output <file>', 'where to write the result as JSON')
    .option('--json', 'print the input, output, error and trace id as JSON')
    .option('-w, --wait', 'has no effect, as in Genkit');
  return addTargetOptions(command);
}

/** A run always has a label, which keeps its traces out of production statistics. */
export function labelOf({ label }: FlowFlags, command: Command): string {
  return label || `${command.name()} ${new Date().toISOString()}`;
}

/** As Genkit writes a row, with the error if there was one. */
export function outcomeOf({ evalCase: { output, error } }: RowResult, input: Json | undefined): Record<string, Json> {
  return { input: input ?? null, ...(error === undefined ? { output: output ?? null } : { error }) };
}

async function run(
  name: string,
  text: string | undefined,
  flags: FlowFlags & { stream?: boolean },
  command: Command,
): Promise<void> {
  const { UserError } = await import('../model/errors.ts');
  const { writeOutput } = await import('../evaluator/datasets/output.ts');
  const { casesOf } = await import('../evaluator/datasets/read.ts');
  const { runRows } = await import('../evaluator/runs/run-rows.ts');
  const input = text === undefined ? undefined : await jsonArgument(text, 'The input');
  const cases = casesOf([{ input: input ?? null }]).map((evalCase) => ({ ...evalCase, input }));
  const label = labelOf(flags, command);
  const print = flags.json ? console.error : console.log;
  const onChunk = flags.stream ? (chunk: Json): void => print(JSON.stringify(chunk)) : undefined;

  await withServer(flags, (connection) =>
    withTarget(name, flags, connection, async ({ signal, ...opened }) => {
      for await (const row of runRows(cases, { metrics: [], inference: { ...opened, label, onChunk }, signal })) {
        const {
          output = null,
          error,
          traceIds: [traceId = null],
        } = row.evalCase;
        const result = JSON.stringify(output, null, 2);
        if (flags.json) console.log(JSON.stringify({ ...outcomeOf(row, input), traceId, label }, null, 2));
        else if (error === undefined) console.log(result);
        if (traceId) console.error(connection.temporary ? `Trace ${traceId}` : `${connection.url}/traces/${traceId}`);
        if (error !== undefined) throw new UserError(`${opened.target.name} failed: ${error}`);
        if (flags.output) await writeOutput(flags.output, [`${result}\n`]);
      }
    }),
  );
}

import type { Command } from 'commander';
import type { ExtractedTrace } from '../evaluator/runs/stored/extracted-rows.ts';
import { addAppOptions } from './common/app-options.ts';
import { addFilterOptions, type FilterFlags, filterFrom } from './common/filter-options.ts';
import { startProgress } from './common/progress.ts';
import { addServerOptions, type ServerChoice, withServer } from './common/with-server.ts';
import { positiveInteger } from './evaluation/evaluation-options.ts';

type Flags = ServerChoice &
  FilterFlags & { output?: string; format?: string; maxRows: number; sample?: number; seed: string; json?: boolean };

export function addEvalExtractData(program: Command): void {
  const command = program
    .command('eval:extractData')
    .description('make a dataset of stored traces, with the extractor rules applied')
    .argument('[flow]', 'the flow whose traces to take (default: all LLM traces)')
    .option('-o, --output <file>', 'where to write (default: standard output)')
    .option(
      '--format <format>',
      'genkit, cases, vertex, gemini, openai, csv or parquet (default: genkit; csv or parquet by the extension)',
    )
    .option('--maxRows <rows>', 'take the newest so many', positiveInteger, 100)
    .option('--sample <rows>', 'take a random sample of so many instead', positiveInteger)
    .option('--seed <seed>', 'the same seed draws the same sample', '0')
    .option('--json', 'with --output, print the counts as JSON');
  addAppOptions(addServerOptions(addFilterOptions(command, ['flow']))).action(extractData);
}

async function extractData(flow: string | undefined, flags: Flags): Promise<void> {
  const { writeOutput } = await import('../evaluator/datasets/output.ts');
  const { formatNamed, formatOfPath, writeDataset } = await import('../evaluator/datasets/write.ts');
  const { asDatasetRows, needsHistory } = await import('../evaluator/runs/stored/extracted-rows.ts');
  const { counted } = await import('../evaluator/runs/summary-text.ts');
  const { oneLine } = await import('../evaluator/runs/table.ts');
  const { UserError } = await import('../model/errors.ts');
  const { underOwnRules } = await import('./evaluation/own-rules.ts');
  const { output, sample, maxRows, seed } = flags;
  const format = formatNamed(flags.format ?? formatOfPath(output) ?? 'genkit').name;
  const given = await filterFrom({ ...flags, flow: flow?.replace(/^\/flow\//, '') });
  const filter = flow === undefined ? { llm: true, ...given } : given;
  const limit = sample ?? maxRows;

  await withServer(flags, async (connection) => {
    const query = {
      limit,
      seed: sample ? seed : undefined,
      spans: connection.config.extractorRules.size > 0,
      ownHistory: !needsHistory(filter, format),
    };
    const response = await connection.client.exportCases({ filter, query });
    const [matching = 0, unsettled = 0] = ['x-matching-traces', 'x-unsettled-traces'].map((name) =>
      Number(response.headers.get(name)),
    );
    if (unsettled > 0)
      console.error(`warning: ${unsettled} traces that have arrived are not processed yet, and may be missing.`);
    if (matching === 0) throw new UserError(`No stored trace matches ${JSON.stringify(filter)}.`, 404);

    const progress = startProgress('Extracting', Math.min(matching, limit));
    const counts = { matching, rows: 0, failed: 0, ruleFailed: 0 };
    let firstRuleFailure: string | undefined;
    async function* traces(): AsyncIterable<ExtractedTrace> {
      for await (const trace of underOwnRules(response, connection, flags)) {
        const {
          evalCase,
          ruleFailures: [ruleFailure],
        } = trace;
        progress.advance();
        counts.rows++;
        // A run that failed need not have reached the step that a rule names.
        if (evalCase.error !== undefined) counts.failed++;
        else if (ruleFailure) {
          counts.ruleFailed++;
          firstRuleFailure ??= `${evalCase.id}: ${ruleFailure.replace(/ Once that is mended.*/, '')}`;
        }
        yield trace;
      }
    }
    await writeOutput(output, writeDataset(asDatasetRows(traces(), filter, format), format)).finally(progress.stop);

    const { rows, failed, ruleFailed } = counts;
    if (firstRuleFailure) {
      console.error(oneLine(`warning: a rule failed on ${counted(ruleFailed, 'trace')}, such as ${firstRuleFailure}`));
      if (ruleFailed === rows - failed) process.exitCode = 1;
    }
    if (flags.json && output) console.log(JSON.stringify(counts));
    console.error(
      `Extracted ${rows} of ${matching} matching traces${failed > 0 ? `, of which ${failed} failed and have an error` : ''}.`,
    );
    if (!sample && matching > limit) console.error(`--maxRows ${limit} left out the oldest ${matching - limit}.`);
  });
}

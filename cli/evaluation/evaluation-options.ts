import { type Command, InvalidArgumentError } from 'commander';

export type ReportFlags = { failUnder?: string[]; junit?: string; markdown?: string; json?: boolean };

export type EvaluationFlags = ReportFlags & {
  output?: string;
  outputFormat?: string;
  evaluators?: string[];
  batchSize?: number;
  force?: boolean;
  nonInteractive?: boolean;
  name?: string;
  resume?: string | true;
};

export function addReportOptions(command: Command): Command {
  return command
    .option(
      '--fail-under <metric=mean>',
      "fail if a metric's mean is worse than this (repeatable; a bare number is for all)",
      listed,
    )
    .option('--junit <file>', 'write the checks as JUnit XML')
    .option('--markdown <file>', 'write the summary and the checks as Markdown')
    .option('--json', 'print the summary and the checks as JSON');
}

/** The flags that `eval:run` and `eval:flow` share. */
export function addEvaluationOptions(command: Command): Command {
  command
    .option(
      '-e, --evaluators <names>',
      "metrics, separated by commas (default: the config's, the app's and the free ones that apply)",
      listed,
    )
    .option('-o, --output <file>', 'where to write the results, or - for standard output')
    .option('--output-format <format>', "json, jsonl, csv or table (default: by the output's extension, or json)")
    .option('--batchSize <rows>', 'rows being scored at once (default: 16)', positiveInteger)
    .option('-f, --force', 'do not ask before default metrics that cost money')
    .option('--name <name>', 'for the stored run, to compare it by')
    .option('--resume [run]', 'go on with an unfinished run of the same rows and metrics (default: the newest)');
  return addReportOptions(command);
}

export function positiveInteger(text: string): number {
  if (/^[1-9]\d{0,8}$/.test(text)) return Number(text);
  throw new InvalidArgumentError('It must be a whole number above 0.');
}

function listed(text: string, earlier: string[] = []): string[] {
  const items = text.split(',').flatMap((item) => item.trim() || []);
  if (items.length === 0) throw new InvalidArgumentError('It is empty.');
  return [...earlier, ...items];
}

import { type Command, Option } from 'commander';

/** `command` is what came after `--`. */
export type AppFlags = { module?: string; command?: string[] };

const takeCommand = new WeakSet<Command>();

/** For every command that stands in for one of Genkit's: `-- <command>` starts the app for that one run. */
export function addAppOptions(command: Command): Command {
  takeCommand.add(command);
  return command.addHelpText(
    'after',
    '\nEnd with `-- <command>` to start a Genkit app, as in `-- npx tsx src/app.ts`.',
  );
}

/**
 * Accepts Genkit's global flags anywhere, and gives the arguments that are left to parse. Commander would take the
 * app's command for the subcommand's own arguments.
 */
export function acceptGenkitArguments(program: Command, argv: string[]): string[] {
  for (const flag of ['--non-interactive', '--no-update-notification']) program.addOption(new Option(flag).hideHelp());
  const end = argv.indexOf('--');
  const name = argv.slice(2).find((argument) => !argument.startsWith('-'));
  const command = program.commands.find((candidate) => candidate.name() === name);
  if (end < 0 || !command || !takeCommand.has(command)) return argv;
  if (end + 1 < argv.length) command.setOptionValue('command', argv.slice(end + 1));
  return argv.slice(0, end);
}

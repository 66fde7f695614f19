import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { scratchFolder } from './databases.ts';

const MAIN = join(import.meta.dirname, '../dist/cli/main.js');

/** Starts the built command line. `output` grows as it prints, and `ended` gives its exit code or signal. */
export function startCli(args, { cwd = scratchFolder(), env, input, wrapper = [] } = {}) {
  const [program, ...words] = [...wrapper, process.execPath, MAIN, ...args];
  const child = spawn(program, words, { cwd, env: { ...process.env, ...env } });
  const output = { stdout: '', stderr: '' };
  for (const stream of ['stdout', 'stderr']) {
    child[stream].setEncoding('utf8').on('data', (text) => {
      output[stream] += text;
    });
  }
  child.stdin.end(input);
  const ended = once(child, 'close').then(([code, signal]) => code ?? signal);
  const kill = (signal = 'SIGTERM') => {
    child.kill(signal);
    return ended;
  };
  return { child, output, ended, kill };
}

export async function runCli(args, options) {
  const { output, ended } = startCli(args, options);
  const code = await ended;
  return { code, ...output };
}

/** Starts `serve` on free ports, or another command that serves, and resolves once it is ready. */
export async function startServing(flags, { command = ['serve', '--port', '0', '--grpc-port', '0'], ...options } = {}) {
  const cli = startCli([...command, ...flags], options);
  const url = await new Promise((resolve, reject) => {
    cli.child.stdout.on('data', () => {
      const found = /ready at (\S+)\n/.exec(cli.output.stdout);
      if (found) resolve(found[1]);
    });
    cli.ended.then((code) => reject(new Error(`the server ended with ${code}: ${cli.output.stderr}`)));
  });
  return { ...cli, url };
}

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp, rm } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Command } from 'commander';
import type { Log } from '../model/log.ts';
import { messageOf } from '../model/text.ts';
import type { RunningServer } from '../server/start.ts';
import { untilStopped } from './common/until-stopped.ts';

const HISTORY = 2500;

const ABOUT = `An example support bot is sending a week of traces, then live ones for ten minutes. Release 1.5.0 made it worse.
Its model, prices, customers, feedback and labels are scripted, and nothing leaves this machine. The scores, the
alert and the two runs are tracegrade's own work on them.
Press Ctrl+C to stop and delete the data.`;

// The alert that fires belongs on the dashboard, not in the terminal.
const ERRORS_ONLY: Log = { info() {}, warn() {}, error: (fields, message) => console.error(message, fields) };

export function addDemo(program: Command): void {
  program
    .command('demo')
    .description('start a server on scratch data, with traffic from an example app')
    .option('--port <port>', 'for the dashboard (default: 4318)')
    .action(demo);
}

function exampleFile(name: string): string {
  return createRequire(import.meta.url).resolve(`#built/examples/support-bot/${name}.js`);
}

async function demo({ port }: { port?: string }): Promise<void> {
  const stopped = untilStopped();
  // The user's own settings are left out, so that made-up traces never reach a real database or judge.
  for (const name of Object.keys(process.env)) if (/^(TRACEGRADE|OTEL)_/.test(name)) delete process.env[name];
  const { TIMING } = await import('../evaluator/online/timing.ts');
  const { loadConfig } = await import('../server/config.ts');
  const { resolveOptions } = await import('../server/options.ts');
  const { startServer } = await import('../server/start.ts');
  const data = await mkdtemp(join(tmpdir(), 'tracegrade-demo-'));
  try {
    const config = await loadConfig(exampleFile('tracegrade.config'), data);
    const options = resolveOptions({ port, grpcPort: 0, data }, config, {});
    const server = await startServer({
      options,
      config,
      log: ERRORS_ONLY,
      timing: { ...TIMING, alertEveryMs: 10_000 },
    });
    await fill(server, stopped).finally(server.stop);
  } finally {
    await rm(data, { recursive: true, force: true });
  }
}

async function fill({ url, owner }: RunningServer, stopped: Promise<void>): Promise<void> {
  const { createClient } = await import('../model/api/client.ts');
  const { addRuleAndAlert, addTheRest } = await import('./demo-content.ts');
  const client = createClient(owner);
  await addRuleAndAlert(client);
  const app = spawn(process.execPath, [exampleFile('traffic'), '--history', String(HISTORY)], {
    env: { OTEL_EXPORTER_OTLP_ENDPOINT: url },
    stdio: ['ignore', 'ignore', 'inherit'],
  });
  const exited = once(app, 'exit');
  console.log(`tracegrade is ready at ${url}\n${ABOUT}`);
  const stopping = new AbortController();
  void addTheRest(client, HISTORY, stopping.signal).catch(
    (error) => stopping.signal.aborted || console.error(`The demo could not be filled: ${messageOf(error)}`),
  );
  await stopped;
  stopping.abort();
  app.kill('SIGKILL');
  await exited;
}

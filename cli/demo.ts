import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp, rm } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Command } from 'commander';
import { untilStopped } from './until-stopped.ts';

export function addDemo(program: Command): void {
  program
    .command('demo')
    .description('start a server on scratch data, with traffic from an example app')
    .option('--port <port>', 'for the dashboard (default: 4318)')
    .action(demo);
}

async function demo({ port }: { port?: string }): Promise<void> {
  const stopped = untilStopped();
  const { parseConfig } = await import('../server/config.ts');
  const { resolveOptions } = await import('../server/options.ts');
  const { startServer } = await import('../server/start.ts');
  const data = await mkdtemp(join(tmpdir(), 'tracegrade-demo-'));
  try {
    // The user's own variables and config are left out, so that made-up traces never reach a real database.
    const config = parseConfig({});
    const server = await startServer({ options: resolveOptions({ port, grpcPort: 0, data }, config, {}), config });
    const script = createRequire(import.meta.url).resolve('#built/examples/support-bot/traffic.js');
    const app = spawn(process.execPath, [script], {
      env: { OTEL_EXPORTER_OTLP_ENDPOINT: server.url },
      stdio: ['ignore', 'ignore', 'inherit'],
    });
    const exited = once(app, 'exit');
    console.log(`tracegrade is ready at ${server.url}`);
    console.log(
      'An example support bot is sending traces. Its model is scripted, and some answers are bad on purpose.',
    );
    console.log('Press Ctrl+C to stop and delete the data.');
    await stopped;
    app.kill('SIGKILL');
    await exited;
    await server.stop();
  } finally {
    await rm(data, { recursive: true, force: true });
  }
}

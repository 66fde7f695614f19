import { readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { freePort, startChild } from '../harness/processes.ts';
import { newFolder, type Run, shared } from '../harness/run.ts';
import { checkCount } from '../harness/server.ts';
import { jsonOfRun } from '../harness/traffic.ts';
import { send } from '../load.ts';
import { installNpm } from './install.ts';

const PACKAGE = '@genkit-ai/telemetry-server';

// As Genkit's command line starts it, but without that command's analytics.
const LAUNCH = `
const { LocalFileLogStore, LocalFileTraceStore, startTelemetryServer } = require('${PACKAGE}');
const [port, root] = process.argv.slice(1);
const roots = { storeRoot: root, indexRoot: root };
const stores = { traceStore: new LocalFileTraceStore(roots), logStore: new LocalFileLogStore(roots) };
startTelemetryServer({ port: Number(port), host: '127.0.0.1', ...stores });
`;

/** The spans a second that Genkit's telemetry server stores. It takes only JSON, and answers once its files are written. */
export const genkitRate = shared(async (run: Run): Promise<number> => {
  const cwd = await installNpm(run.bench, 'genkit', PACKAGE);
  const { warmUp, timed } = jsonOfRun(run);
  const [port, data] = [await freePort(), newFolder(run)];
  const child = startChild(process.execPath, ['-e', LAUNCH, `${port}`, data], { cwd });
  try {
    const url = `http://127.0.0.1:${port}/api`;
    await child.until('Genkit to start', () => fetch(`${url}/__health`).catch(() => undefined));
    await send(`${url}/otlp/v1/traces`, warmUp.requests);
    const { seconds } = await send(`${url}/otlp/v1/traces`, timed.requests);
    checkCount('spans in Genkit', storedSpans(join(data, '.genkit/traces')), warmUp.spans + timed.spans);
    return timed.spans / seconds;
  } finally {
    await child.stop();
    // It never syncs, so the next measurement would wait behind its writes.
    rmSync(data, { recursive: true });
  }
});

function storedSpans(folder: string): number {
  const spansIn = (file: string): object => JSON.parse(readFileSync(join(folder, file), 'utf8')).spans;
  return readdirSync(folder).reduce((sum, file) => sum + Object.keys(spansIn(file)).length, 0);
}

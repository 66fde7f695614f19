import { cpus } from 'node:os';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { millisecondsOf } from '../harness/figures.ts';
import { query, withDatabase } from '../harness/postgres.ts';
import { freePort, startChild } from '../harness/processes.ts';
import { newFolder, type Run, sized } from '../harness/run.ts';
import { checkCount } from '../harness/server.ts';
import { type Load, loadOf, mapPhases, phasesOf } from '../harness/traffic.ts';
import { send } from '../load.ts';
import { installPython } from './install.ts';

type Place = { port: number; sparePort: number; database: string; folder: string };

/** Each takes OTLP protobuf at `/v1/traces`, and keeps a row for each span in the table `spans`. */
export type PythonServer = {
  name: string;
  packages: string[];
  headers?: Record<string, string>;
  launch(place: Place): { command: string[]; env: Record<string, string> };
};

// Phoenix opens its gRPC port to the network whatever its host is, so that one call is redirected.
const PHOENIX_ON_LOOPBACK = `
from grpc.aio._server import Server
bind = Server.add_insecure_port
Server.add_insecure_port = lambda self, address: bind(self, address.replace('[::]', '127.0.0.1'))
from phoenix.server.main import main
main()
`;

export const PHOENIX: PythonServer = {
  name: 'Phoenix',
  // Phoenix 20 imports a class that version 1.46 of this SDK dropped. Its own image has 1.45.
  packages: ['arize-phoenix[pg]', 'opentelemetry-sdk<1.46'],
  launch: ({ port, sparePort, database, folder }) => ({
    command: ['python', '-c', PHOENIX_ON_LOOPBACK, 'serve'],
    env: {
      PHOENIX_HOST: '127.0.0.1',
      PHOENIX_PORT: `${port}`,
      PHOENIX_GRPC_PORT: `${sparePort}`,
      PHOENIX_SQL_DATABASE_URL: database,
      PHOENIX_WORKING_DIR: folder,
      PHOENIX_TELEMETRY_ENABLED: 'false',
      PHOENIX_ALLOW_EXTERNAL_RESOURCES: 'false',
      PHOENIX_DISABLE_AGENT_ASSISTANT: 'true',
      PHOENIX_ALLOWED_SANDBOX_PROVIDERS: 'NONE',
    },
  }),
};

export const MLFLOW: PythonServer = {
  name: 'MLflow',
  packages: ['mlflow', 'psycopg2-binary'],
  headers: { 'x-mlflow-experiment-id': '0' },
  launch: ({ port, database }) => ({
    command: [
      'mlflow',
      'server',
      '--host=127.0.0.1',
      `--port=${port}`,
      `--backend-store-uri=${database.replace(':', '+psycopg2:')}`,
    ],
    env: {
      MLFLOW_DISABLE_TELEMETRY: 'true',
      DO_NOT_TRACK: 'true',
      MLFLOW_MODEL_CATALOG_URI: '',
      // Its job runners would take CPU from storing, which is all that is timed.
      MLFLOW_SERVER_ENABLE_JOB_EXECUTION: 'false',
    },
  }),
};

/** They would need minutes for the whole of a run's traffic. */
const TRACES = 600;

/** The spans a second that it stores in Postgres, timed until their rows exist, since Phoenix answers before that. */
export async function pythonServerRate(run: Run, { name, packages, headers, launch }: PythonServer): Promise<number> {
  const bin = dirname(await installPython(run.bench, name.toLowerCase(), packages));
  const { warmUp, timed } = mapPhases(phasesOf(run, sized(run.bench, TRACES)), (spans) => loadOf(spans));
  return withDatabase(await run.bench.postgres(), async (url) => {
    const [port, sparePort, folder] = [await freePort(), await freePort(), newFolder(run)];
    const { command, env } = launch({ port, sparePort, folder, database: url.replace(/^postgres:/, 'postgresql:') });
    const child = startChild(join(bin, command[0] ?? ''), command.slice(1), { cwd: folder, env });
    const stored = async (): Promise<number> => Number(await query(url, 'select count(*) from spans'));
    const store = async ({ requests }: Load, total: number): Promise<void> => {
      await send(`http://127.0.0.1:${port}/v1/traces`, requests, { headers });
      await child.until(`${name} to store ${total} spans`, async () => (await stored()) >= total, { everyMs: 200 });
    };
    try {
      await child.until(`${name} to start`, () => fetch(`http://127.0.0.1:${port}/`).catch(() => undefined));
      await store(warmUp, warmUp.spans);
      // Workers that are still loading their code would slow the first one that is ready.
      await untilMachineRests();
      const ms = await millisecondsOf(() => store(timed, warmUp.spans + timed.spans));
      checkCount(`spans in ${name}`, await stored(), warmUp.spans + timed.spans);
      return (1000 * timed.spans) / ms;
    } finally {
      await child.stop();
    }
  });
}

async function untilMachineRests(): Promise<void> {
  const idleMs = (): number => cpus().reduce((sum, { times }) => sum + times.idle, 0) / cpus().length;
  for (let tries = 0; tries < 20; tries++) {
    const before = idleMs();
    await sleep(500);
    if (idleMs() - before > 400) return;
  }
}

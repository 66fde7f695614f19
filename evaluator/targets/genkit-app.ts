import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { readdir, readFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { UserError } from '../../model/errors.ts';
import { type JsonObject, parseJson } from '../../model/json.ts';
import { sleep } from '../judge/limiter.ts';
import { asObject, asText } from '../messages/values.ts';
import { killAtExit } from './orphans.ts';
import { type Destination, exportVariables } from './traces.ts';

/** A Genkit app in development mode, whose reflection API is at `url`. `root` holds its `.genkit` folder. */
export type GenkitApp = { url: string; root: string; started: boolean; close(): Promise<void> };

export type AppOptions = { traces?: Destination; folder?: string; command?: string[]; signal?: AbortSignal };

const START_MS = 60_000;
const EXIT_MS = 3000;

/** Starts the app with `command`, or else finds the newest that is running in the project. Its spans will come to us. */
export async function connectGenkit(options: AppOptions): Promise<GenkitApp | undefined> {
  const { traces, command, folder = process.cwd() } = options;
  const root = projectRoot(folder);
  if (command) return startApp(command, root, options);
  const url = await findRuntime(root, () => true);
  if (!url) return undefined;
  await redirectSpans(url, traces);
  return { url, root, started: false, close: async () => {} };
}

/** Genkit can send no header, so the key goes in the address. */
function genkitUrlOf({ url, key }: Destination): string {
  return url.replace(/\/+$/, '') + (key ? `/key/${key}` : '');
}

async function redirectSpans(url: string, traces: Destination | undefined): Promise<void> {
  if (!traces) return;
  const response = await fetch(`${url}/api/notify`, {
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify({ telemetryServerUrl: genkitUrlOf(traces), reflectionApiSpecVersion: 1 }),
  });
  await response.text();
}

/** Genkit keeps its files beside the nearest package.json or, in other languages, its like. */
function projectRoot(folder: string): string {
  const marks = ['.genkit', 'package.json', 'go.mod', 'pyproject.toml', 'requirements.txt'];
  for (let at = folder; at !== dirname(at); at = dirname(at)) {
    if (marks.some((mark) => existsSync(join(at, mark)))) return at;
  }
  return folder;
}

async function readRuntimes(root: string): Promise<JsonObject[]> {
  const folder = join(root, '.genkit', 'runtimes');
  const names = await readdir(folder).catch(() => []);
  const texts = await Promise.all(names.map((name) => readFile(join(folder, name), 'utf8').catch(() => '')));
  const runtimes = texts.map((text) => asObject(parseJson(text)));
  return runtimes.sort((a, b) => Date.parse(`${b.timestamp}`) - Date.parse(`${a.timestamp}`));
}

async function findRuntime(root: string, fits: (runtime: JsonObject) => boolean): Promise<string | undefined> {
  for (const { id, reflectionServerUrl } of (await readRuntimes(root)).filter(fits)) {
    const url = asText(reflectionServerUrl);
    // A file outlives an app that was killed, and another project's app may have the port now. That one refuses the id.
    const query = /^\d+-\d+$/.test(`${id}`) ? `?id=${id}` : '';
    const health = await fetch(`${url}/api/__health${query}`, { signal: AbortSignal.timeout(10_000) }).catch(
      () => null,
    );
    await health?.body?.cancel();
    if (health?.ok) return url;
  }
  return undefined;
}

async function startApp(command: string[], root: string, { traces, folder, signal }: AppOptions): Promise<GenkitApp> {
  const [program = '', ...args] = command;
  const id = randomUUID();
  const env = {
    ...process.env,
    ...(traces && { ...exportVariables(traces), GENKIT_TELEMETRY_SERVER: genkitUrlOf(traces) }),
    GENKIT_ENV: 'dev',
    GENKIT_RUNTIME_ID: id,
    GENKIT_REFLECTION_V2_SERVER: undefined,
  };
  // In a process group of its own, since ending `npx` alone would leave the app running.
  const child = spawn(program, args, { cwd: folder, env, detached: true, stdio: ['ignore', 2, 2] });
  function signalAll(name: NodeJS.Signals): void {
    try {
      if (child.pid) process.kill(-child.pid, name);
    } catch {
      child.kill(name);
    }
  }
  const kill = (): void => signalAll('SIGKILL');
  const release = killAtExit(kill);
  let outcome: string | undefined;
  const ended = new Promise<string>((resolve) => {
    child.on('error', ({ message }) => resolve(`could not be started (${message})`));
    child.on('exit', (code, name) => resolve(`ended with ${name ?? `code ${code}`} before a Genkit app was ready`));
  }).then((reason) => (outcome = reason));

  async function close(): Promise<void> {
    signalAll('SIGTERM');
    const timer = setTimeout(kill, EXIT_MS);
    await ended;
    clearTimeout(timer);
    kill();
    release();
  }

  try {
    for (const deadline = performance.now() + START_MS; !outcome && performance.now() < deadline; ) {
      const url = await findRuntime(root, (runtime) => runtime.id === id);
      // Version 0.9 does not read the variable.
      if (url) return await redirectSpans(url, traces).then(() => ({ url, root, started: true, close }));
      await sleep(25, signal ?? new AbortController().signal);
    }
    throw new UserError(
      `\`${command.join(' ')}\` ${outcome ?? `started no Genkit app in ${root} within ${START_MS / 1000} s`}. ` +
        'For flows wrapped with tracegrade/instrumentation, give their file with --module instead.',
    );
  } catch (error) {
    await close();
    throw error;
  }
}

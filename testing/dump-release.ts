// Writes this version's sample database, and what it must read as, to migrations/released/. Build first.
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createClient } from '../dist/model/api/client.js';
import { parseConfig } from '../dist/server/config.js';
import { resolveOptions } from '../dist/server/options.js';
import { startServer } from '../dist/server/start.js';
import { VERSION } from '../dist/server/version.js';
import { startModelServer } from './model-server.ts';
import { addSamples, readSamples } from './samples.ts';

const data = await mkdtemp(join(tmpdir(), 'tracegrade-'));
const judge = await startModelServer();
const config = parseConfig({ judge: { model: 'openai/gpt-4o-mini', baseUrl: `${judge.url}/v1`, apiKey: 'none' } });
const server = await startServer({ config, options: resolveOptions({ data, port: 0, grpcPort: 0 }, config, {}) });
try {
  await addSamples(server.owner);
  const path = `migrations/released/${VERSION}`;
  await writeFile(`${path}.backup`, (await createClient(server.owner).getBackup()).body);
  await writeFile(`${path}.json`, JSON.stringify(await readSamples(server.owner)));
  console.log(`Wrote ${path}.backup and .json`);
} finally {
  await Promise.all([server.stop(), judge.close()]);
  await rm(data, { recursive: true });
}

import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

/** Gives the run one scratch folder, and keeps the developer's own settings away from the tests. */
export default function setup() {
  for (const name of Object.keys(process.env)) if (/^(OTEL_|TRACEGRADE_(?!TEST_))/.test(name)) delete process.env[name];
  const folder = mkdtempSync(join(tmpdir(), 'tracegrade-test-'));
  process.env.TRACEGRADE_TEST_FOLDER = folder;
  return () => rmSync(folder, { recursive: true, force: true });
}

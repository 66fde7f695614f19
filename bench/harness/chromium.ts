import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';

export const CHROMIUM: string | undefined =
  process.env.TRACEGRADE_TEST_CHROMIUM ??
  (process.env.PATH ?? '')
    .split(delimiter)
    .flatMap((folder) => ['chromium', 'chromium-browser', 'google-chrome'].map((name) => join(folder, name)))
    .find((path) => existsSync(path));

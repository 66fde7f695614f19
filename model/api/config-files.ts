import { z } from 'zod';
import type { Route } from './route.ts';

const configFileSchema = z.object({ file: z.string(), hash: z.string().describe('Of its text, as it was at start') });
export type ConfigFile = z.infer<typeof configFileSchema>;

export const CONFIG_FILE_ROUTES = {
  listConfigFiles: {
    method: 'GET',
    path: '/api/config/files',
    summary: 'The config files that the server started with',
    role: 'admin',
    response: z.object({ files: z.array(configFileSchema) }),
  },
} as const satisfies Record<string, Route>;

import { resolve } from 'node:path';
import type { z } from 'zod';
import { UserError } from '../../model/errors.ts';
import type { Surroundings } from '../judge/settings.ts';
import type { targetSchema } from './config.ts';
import type { Target } from './target.ts';
import type { Destination } from './traces.ts';

export type OpenOptions = Surroundings & {
  traces: Destination;
  /** What paths and commands start from: the config's folder. Default: the working directory. */
  folder?: string;
  /** Stops the wait for an app to start. */
  signal?: AbortSignal;
};

/**
 * Opens an entry of the config's `targets`. It throws a `UserError` if the target cannot be loaded or found. The
 * caller must close it. Never pass an entry that came over the network: it can name any file, command or address.
 */
export async function openTarget(
  name: string,
  config: z.output<typeof targetSchema>,
  options: OpenOptions,
): Promise<Target> {
  const target = await openKind(name, config, options);
  return { ...target, concurrency: config.concurrency ?? target.concurrency, timeoutMs: config.timeoutMs };
}

async function openKind(name: string, config: z.output<typeof targetSchema>, options: OpenOptions): Promise<Target> {
  const { traces, folder = process.cwd(), signal } = options;
  if ('url' in config) return (await import('./http.ts')).httpTarget(name, config, traces);
  if ('model' in config) return (await import('./model.ts')).modelTarget(name, config, options);
  if ('module' in config) {
    return (await import('./module.ts')).moduleTarget(
      resolve(folder, config.module),
      config.flow ?? name,
      traces,
      signal,
    );
  }
  const [{ connectGenkit }, { genkitTarget }] = await Promise.all([import('./genkit-app.ts'), import('./genkit.ts')]);
  const app = await connectGenkit({ traces, folder, command: config.command, signal });
  if (!app) {
    throw new UserError(
      `Cannot find ${config.genkit}: no Genkit app is running here. Add \`-- <command>\` to start one, ` +
        '`--module <file>` for a flow wrapped with tracegrade/instrumentation, or an entry to `targets` in the config.',
    );
  }
  return genkitTarget(app, config.genkit, traces).catch(async (error) => {
    await app.close();
    throw error;
  });
}

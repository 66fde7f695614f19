import { existsSync } from 'node:fs';
import { createRequire } from 'node:module';
import { resolve } from 'node:path';
import { PROVIDERS } from '../judge/model-names.ts';
import type { TargetConfig } from './config.ts';

/** Where to look for a flow that the config does not declare. */
export type Whereabouts = { module?: string; command?: string[] };

/** What a bare name stands for: a flow of the module or the app, an address, `provider/model`, or a running app's flow. */
export function targetNamed(name: string, { module, command }: Whereabouts = {}): TargetConfig {
  const file = module ?? (command && moduleRunBy(command));
  if (file) return { module: file };
  if (command) return { genkit: name, command };
  if (/^https?:\/\//i.test(name)) return { url: name };
  const isModel = Object.entries(PROVIDERS).some(([provider, { aliases = [], bare }]) => {
    // Flows are often named in camel case, and models never are.
    return (
      (bare?.test(name) && name === name.toLowerCase()) ||
      [provider, ...aliases].some((prefix) => name.toLowerCase().startsWith(`${prefix}/`))
    );
  });
  return isModel ? { model: name } : { genkit: name };
}

/** A command that only runs a script, where Genkit is not installed, can mean nothing but that module's flows. */
export function moduleRunBy(command: string[]): string | undefined {
  const [runner = '', script = '', ...rest] = command[0] === 'npx' ? command.slice(1) : command;
  if (!/^(?:node|tsx|ts-node|jiti)$/.test(runner) || rest.length > 0 || !/\.[cm]?[jt]s$/.test(script)) return undefined;
  const folders = createRequire(resolve(script)).resolve.paths('genkit') ?? [];
  return folders.some((folder) => existsSync(resolve(folder, 'genkit'))) ? undefined : script;
}

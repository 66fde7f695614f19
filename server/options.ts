import { z } from 'zod';
import { parseOrThrow } from '../model/errors.ts';

const ROLES = ['collector', 'evaluator', 'api'] as const;

const port = z.coerce.number<number | string>({ error: 'must be a port number' }).int().min(0).max(65_535);
const roles = z.array(z.enum(ROLES)).min(1);

/** The settings that a flag, a `TRACEGRADE_*` variable or the config may give. */
export const serverOptionsSchema = z
  .object({
    port,
    grpcPort: port,
    host: z.string().min(1),
    data: z.string().min(1),
    databaseUrl: z.string().min(1),
    retentionDays: z.coerce.number<number | string>({ error: 'must be a number of days' }).int().min(1).max(36_500),
    tlsCert: z.string().min(1),
    tlsKey: z.string().min(1),
    roles: z.preprocess((value: string | z.input<typeof roles>) => {
      return typeof value === 'string' ? value.split(',').map((role) => role.trim()) : value;
    }, roles),
  })
  .partial();

export type ServerFlags = z.input<typeof serverOptionsSchema>;
type Given = z.output<typeof serverOptionsSchema>;
export type ServerOptions = Given & Required<Pick<Given, keyof typeof DEFAULTS>>;

const DEFAULTS = { port: 4318, host: 'localhost', data: '.tracegrade', roles: [...ROLES] };

/** Flags come first, then variables, then the config. */
export function resolveOptions(flags: ServerFlags, config: Given, env = process.env): ServerOptions {
  const options: Record<string, unknown> = { ...DEFAULTS };
  for (const [key, schema] of Object.entries<z.ZodType>(serverOptionsSchema.shape)) {
    const flag = key.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);
    const variable = `TRACEGRADE_${flag.replaceAll('-', '_').toUpperCase()}`;
    options[key] =
      parseOrThrow(schema, flags[key as keyof Given], `--${flag}`) ??
      parseOrThrow(schema, env[variable] || undefined, variable) ??
      config[key as keyof Given] ??
      options[key];
  }
  return options as ServerOptions;
}

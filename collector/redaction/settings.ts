import { z } from 'zod';
import { SENSITIVE_KINDS } from '../../model/sensitive-data.ts';
import { messageOf } from '../../model/text.ts';

const kind = z.string().regex(/^[\w-]{1,40}$/, 'a kind is 1 to 40 letters, digits, _ or -');

const pattern = z.union([z.instanceof(RegExp), z.string().min(1)]).transform((given, context) => {
  try {
    return new RegExp(given, typeof given === 'string' ? 'g' : `${given.flags.replace(/[gy]/g, '')}g`);
  } catch (error) {
    context.addIssue({ code: 'custom', message: messageOf(error) });
    return z.NEVER;
  }
});

const rules = z
  .strictObject({
    presets: z.array(z.enum(SENSITIVE_KINDS)).default([]),
    /** By the kind that the placeholder names. */
    patterns: z.record(kind, pattern).default({}),
    /** Names, or the kind for each name. */
    attributes: z.union([z.array(z.string().min(1)), z.record(z.string().min(1), kind)]).default([]),
  })
  .refine(
    (given) => Object.values(given).some((list) => Object.keys(list).length > 0),
    'name some presets, patterns or attributes, or write `redact: true` for all the presets',
  );

/** The config's `redact`. */
export const redactSchema = z.preprocess((given: boolean | z.input<typeof rules> | undefined) => {
  return given === true ? { presets: SENSITIVE_KINDS } : given === false ? undefined : given;
}, rules.optional());

export type RedactionRules = z.output<typeof rules>;

export const placeholder = (name: string): string => `[REDACTED:${name}]`;

import type { z } from 'zod';

/** A fault in what the user gave. The message is for them: commands print it alone, and the API answers with `status`. */
export class UserError extends Error {
  readonly status: 400 | 401 | 403 | 404 | 409 | 413 | 415;
  /** More for the API's answer, beside `error`. */
  readonly details: object | undefined;

  constructor(message: string, status: UserError['status'] = 400, options?: ErrorOptions & { details?: object }) {
    super(message, options);
    this.status = status;
    this.details = options?.details;
  }
}

/** One line that names each faulty key. */
export function describeIssues(error: z.ZodError): string {
  return error.issues.map(({ path, message }) => (path.length ? `${path.join('.')}: ${message}` : message)).join('; ');
}

/** Parses `value`, or throws a `UserError` that starts with `what`. */
export function parseOrThrow<T>(schema: z.ZodType<T>, value: unknown, what: string): T {
  const result = schema.safeParse(value);
  if (result.success) return result.data;
  throw new UserError(`${what}: ${describeIssues(result.error)}`);
}

/** Where a long-running part reports what an operator should know. Never give it trace content or secrets. */
export type Log = Record<'info' | 'warn' | 'error', (fields: Record<string, unknown>, message: string) => void>;

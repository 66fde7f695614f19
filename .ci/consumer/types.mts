import { type EvalCase, textOf } from 'tracegrade';
import { flow } from 'tracegrade/instrumentation';

export const count: (text: string) => Promise<number> = flow('count', async (text: string) => text.length);

// @ts-expect-error The types are real ones, and not `any`.
export const wrong = ({ response }: EvalCase): number => textOf(response);

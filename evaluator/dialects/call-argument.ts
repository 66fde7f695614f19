import { isObject, type Json } from '../../model/json.ts';

/** What a function was called with, where a decorator recorded it as `{args, kwargs}`. A lone argument is itself. */
export function callArgument(recorded: Json | undefined): Json | undefined {
  if (!isObject(recorded) || !Array.isArray(recorded.args) || !isObject(recorded.kwargs)) return recorded;
  const { args, kwargs } = recorded;
  if (args.length === 0) return kwargs;
  if (Object.keys(kwargs).length > 0) return { args, ...kwargs };
  return args.length === 1 ? args[0] : args;
}

/** A field's value, with the spans and the rule that gave it. */
export type Found<T> = { value: T; spanIds: string[]; rule: string };

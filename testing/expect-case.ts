import { expect } from 'vitest';
import { reconstruct } from '../evaluator/reconstruct/reconstruct.ts';
import { observed, wanted } from './corpus.ts';
import { RECORDERS, record } from './recorders.ts';

/** Checks the fields that `expected` states, in the form of a corpus record. */
export function expectCase(trace, expected, message = '') {
  expect(observed(reconstruct(trace), expected), message).toEqual(wanted(expected));
}

/** Checks that a run gives the same case whichever instrumentation records it. */
export function inEveryDialect(top, expected, message = '') {
  for (const dialect of Object.keys(RECORDERS)) expectCase(record(dialect, top), expected, `${dialect} ${message}`);
}

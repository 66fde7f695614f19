import { useNavigate, useSearch } from '@tanstack/react-router';
import { useCallback } from 'react';

/** A query string. Setting a key to `undefined` removes it. */
export type Search = Record<string, string | undefined>;

type Update = (changes: Search, options?: { replace?: boolean }) => void;

/** The page's state, which lives in its address. */
export function useUrlState(): [Search, Update] {
  const search: Search = useSearch({ strict: false });
  const navigate = useNavigate();
  const update = useCallback<Update>(
    (changes, options) =>
      void navigate({ to: '.', search: (old: Search) => ({ ...old, ...changes }), resetScroll: false, ...options }),
    [navigate],
  );
  return [search, update];
}

/** The changes that remove these keys. */
export function without(keys: string[]): Search {
  return Object.fromEntries(keys.map((key) => [key, undefined]));
}

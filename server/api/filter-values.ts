import type { FILTER_VALUE_ROUTES } from '../../model/api/filter-values.ts';
import { readFilterValues } from '../../store/traces/filter-values.ts';
import type { Services } from '../services.ts';
import type { Handlers } from './mount.ts';

export function filterValueHandlers({ db }: Services): Handlers<typeof FILTER_VALUE_ROUTES> {
  return { getFilterValues: () => readFilterValues(db) };
}

import { z } from 'zod';
import type { Route } from './route.ts';

const names = z.array(z.string());
const recent = 'Of the latest 2,000 traces';

const filterValuesSchema = z.object({
  firstMs: z.number().nullable().describe('When the oldest stored trace started; null if there is none'),
  service: names,
  version: names,
  environment: names,
  flow: names,
  model: names,
  label: names.describe(recent),
  tool: names.describe(recent),
  metadataKeys: names.describe(recent),
  metrics: names.describe(recent),
});
export type FilterValues = z.infer<typeof filterValuesSchema>;

export const FILTER_VALUE_ROUTES = {
  getFilterValues: {
    method: 'GET',
    path: '/api/filter-values',
    summary: 'The commonest 200 values of each filter, as suggestions',
    role: 'read',
    response: filterValuesSchema,
  },
} as const satisfies Record<string, Route>;

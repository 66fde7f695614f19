import type { Alert, Problem } from '../../../model/alert.ts';
import type { StoredIncident } from '../../../store/online/alerts.ts';
import type { Sql } from '../../../store/schema.ts';
import type { Models } from '../../judge/lending.ts';
import { hashJson } from '../../metrics/canonical-json.ts';
import type { MetricRegistry } from '../../metrics/registry.ts';

/** One check of one alert. `latest` has each slice's latest incident. */
export type Check = {
  db: Sql;
  registry: MetricRegistry;
  models: Models;
  alert: Alert;
  latest: Map<string, StoredIncident>;
  now: number;
};

/**
 * What a check found for one slice. A `fault` opens an incident, and only `healthy` resolves one, so a slice in
 * between stays as it is and the alert does not flap.
 */
export type Reading = { healthy: boolean; fault?: { describe(): Promise<Problem>; level?: number } };

export function sliceKeyOf({ metric, version, slice }: Pick<Problem, 'metric' | 'version' | 'slice'>): string {
  return hashJson([metric, version, slice]);
}

import { MultiSelect, Text } from '@mantine/core';
import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import type { MetricInfo } from '../../model/api/metrics.ts';
import { groupBy } from '../../model/group-by.ts';
import { metricsQuery } from '../lib/metrics.ts';

type Choice = Pick<MetricInfo, 'name' | 'description' | 'unavailable'> & { group: string };

type MetricPickerProps = {
  value: string[];
  onChange: (metrics: string[]) => void;
  description: string;
  /** The metrics that come with a target. */
  ofTarget?: { name: string; description?: string }[];
  /** Leaves out those that already run on every trace. */
  withoutDefaults?: boolean;
};

export function MetricPicker({ ofTarget = [], withoutDefaults, ...props }: MetricPickerProps): ReactNode {
  const { data, error } = useQuery(metricsQuery);
  const choices = new Map<string, Choice>();
  for (const metric of data?.metrics ?? []) {
    if (withoutDefaults && metric.isDefault) continue;
    const group = metric.unavailable ? 'Need a model in the config' : metric.modelCalls > 0 ? 'Call a model' : 'Free';
    choices.set(metric.name, { ...metric, group });
  }
  for (const { name, description = null } of ofTarget)
    choices.set(name, { name, description, unavailable: null, group: "The target's own" });
  const usableFirst = [...choices.values()].sort((a, b) => Number(!!a.unavailable) - Number(!!b.unavailable));
  return (
    <MultiSelect
      {...props}
      label="Metrics"
      searchable
      hidePickedOptions
      nothingFoundMessage="No metric has this name"
      error={error?.message}
      data={[...groupBy(usableFirst, ({ group }) => group)].map(([group, items]) => ({
        group,
        items: items.map(({ name, unavailable }) => ({ value: name, label: name, disabled: unavailable !== null })),
      }))}
      renderOption={({ option: { value } }) => (
        <div>
          {value}
          <Text size="xs" c="dimmed">
            {choices.get(value)?.unavailable ?? choices.get(value)?.description}
          </Text>
        </div>
      )}
    />
  );
}

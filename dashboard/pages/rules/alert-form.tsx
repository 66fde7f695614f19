import { Autocomplete, Group, NativeSelect, NumberInput, TextInput } from '@mantine/core';
import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { type Alert, type AlertInput, TRAFFIC_MEASURES } from '../../../model/alert.ts';
import { FilterField } from '../../components/filter-bar/filter-field.tsx';
import { Dialog, Form } from '../../components/form.tsx';
import { api, filterValuesQuery } from '../../lib/api.ts';
import { useChange } from '../../lib/changes.ts';
import { useFields } from '../../lib/fields.ts';
import { metricsQuery } from '../../lib/metrics.ts';

const KINDS = [
  { value: 'version', label: 'Is significantly worse than in the last version' },
  { value: 'period', label: 'Is significantly worse than before' },
  { value: 'below', label: 'Is below a threshold' },
  { value: 'above', label: 'Is above a threshold' },
];
const MEASURES = [
  { value: 'mean', label: 'Mean' },
  { value: 'passRate', label: 'Pass rate, from 0 to 1' },
];

type AlertFormProps = { alert?: Alert; webhooks: string[]; close: () => void };

/** Creates an alert, or changes the one given. */
export function AlertForm({ alert, webhooks, close }: AlertFormProps): ReactNode {
  const known = useQuery(filterValuesQuery).data;
  const defaults = useQuery(metricsQuery).data?.metrics.flatMap(({ name, isDefault }) => (isDefault ? [name] : []));
  const { threshold } = alert ?? {};
  const [values, field] = useFields({
    name: alert?.name ?? '',
    metric: alert?.metric ?? '',
    kind: threshold ? (threshold.below === undefined ? 'above' : 'below') : (alert?.drop ?? 'version'),
    bound: threshold?.below ?? threshold?.above ?? '',
    of: threshold?.of ?? 'mean',
    windowMinutes: threshold?.windowMinutes ?? 60,
    by: alert?.by ?? '',
    webhook: alert?.webhook ?? '',
    filter: alert?.filter ?? {},
  });
  const { name, metric, kind, bound, of, windowMinutes, by, webhook, filter } = values;
  const isTraffic = TRAFFIC_MEASURES.some((measure) => measure === metric);
  const isDrop = kind === 'version' || kind === 'period';
  const save = useChange('alerts', () => {
    const limit = { [kind]: Number(bound), of: isTraffic ? 'mean' : of, windowMinutes: Number(windowMinutes) };
    const body = {
      ...{ name, metric, filter, by: by || undefined, webhook: webhook || undefined },
      ...(isDrop ? { drop: kind } : { threshold: limit }),
    } as AlertInput;
    return alert ? api.replaceAlert({ params: { name }, body }) : api.createAlert({ body });
  });
  const slices = [
    'flow',
    'model',
    'version',
    'service',
    'environment',
    ...(known?.metadataKeys ?? []).map((key) => `metadata.${key}`),
  ];
  return (
    <Dialog title={alert ? `Edit ${alert.name}` : 'New alert'} size="lg" close={close}>
      <Form
        verb={alert ? 'Save' : 'Create'}
        submit={() => save.mutate(undefined, { onSuccess: close })}
        cancel={close}
        state={save}
        disabled={!name.trim() || !metric || (!isDrop && bound === '')}
      >
        {!alert && <TextInput data-autofocus label="Name" {...field('name')} />}
        <Autocomplete
          label="Metric"
          description="A score, feedback or a measure of the traffic."
          data={[...new Set([...(known?.metrics ?? []), ...(defaults ?? []), ...TRAFFIC_MEASURES])]}
          {...field('metric')}
        />
        <NativeSelect label="Fires when it" data={KINDS} {...field('kind')} />
        {!isDrop && (
          <Group grow>
            {!isTraffic && <NativeSelect label="Measure" data={MEASURES} {...field('of')} />}
            <NumberInput label="Threshold" hideControls {...field('bound')} />
            <NumberInput label="Window in minutes" hideControls allowNegative={false} {...field('windowMinutes')} />
          </Group>
        )}
        <FilterField label="Traces" description="With no filter, all production traffic." {...field('filter')} />
        <Group grow align="end">
          <NativeSelect
            label="Watch separately"
            data={[
              { value: '', label: 'No, all together' },
              ...[...new Set([...slices, by])].filter(Boolean).map((value) => ({ value, label: `Each ${value}` })),
            ]}
            {...field('by')}
          />
          <NativeSelect
            label="Webhook"
            data={[{ value: '', label: webhooks.length > 0 ? 'None' : 'None is in the config' }, ...webhooks]}
            {...field('webhook')}
          />
        </Group>
      </Form>
    </Dialog>
  );
}

import { NativeSelect, Text, Textarea, TextInput } from '@mantine/core';
import { useQuery } from '@tanstack/react-query';
import { Link, useNavigate } from '@tanstack/react-router';
import { type ReactNode, useState } from 'react';
import type { RunPlan } from '../../../model/api/runs.ts';
import { isObject, parseJson } from '../../../model/json.ts';
import { Disclosure } from '../../components/content/disclosure.tsx';
import { Dialog, Fault, Form } from '../../components/form.tsx';
import { Callout } from '../../components/marks.tsx';
import { MetricPicker } from '../../components/metric-picker.tsx';
import { Loading } from '../../components/states.tsx';
import { api } from '../../lib/api.ts';
import { useChange } from '../../lib/changes.ts';
import { datasetsQuery, targetQuery, targetsQuery } from '../../lib/evaluations.ts';
import { counted, formatCost } from '../../lib/format.ts';
import { type Search, useUrlState, without } from '../../lib/url-state.ts';

/** The choices are in the address, so other pages can link to a run that is ready to start. */
export function NewRun(): ReactNode {
  const [{ dataset = '', target = '', at, metrics: listed }, update] = useUrlState();
  const navigate = useNavigate();
  const [name, setName] = useState('');
  // It may hold credentials, so it stays out of the address.
  const [contextText, setContextText] = useState('');
  const context = parseJson(contextText.trim() || '{}');
  const datasets = useQuery(datasetsQuery).data?.datasets;
  const targets = useQuery(targetsQuery).data?.targets;
  const ofTarget = useQuery(targetQuery(target)).data?.metrics;
  const metrics = listed?.split(',');
  const request = { dataset, version: at === undefined ? at : Number(at), target: target || undefined, metrics };
  const plan = useQuery({
    queryKey: ['plan', request],
    queryFn: ({ signal }) => api.planRun({ body: request, signal }),
    enabled: dataset !== '',
  });
  const start = useChange('runs', () =>
    api.startRun({
      body: {
        ...request,
        name: name.trim() || undefined,
        context: contextText && isObject(context) ? context : undefined,
      },
    }),
  );
  const choose = (changes: Search): void => update(changes, { replace: true });
  const close = (): void => update(without(['dialog', 'dataset', 'target', 'at', 'metrics']));
  return (
    <Dialog title="Run new evaluation" size="lg" close={close}>
      <Form
        verb="Run evaluation"
        submit={() =>
          start.mutate(undefined, {
            onSuccess: ({ id }) => navigate({ to: '/evaluations/$runId', params: { runId: id }, replace: true }),
          })
        }
        cancel={close}
        state={start}
        disabled={!plan.isSuccess || !isObject(context)}
      >
        <NativeSelect
          label="Target"
          description={
            targets?.length === 0
              ? 'To run a flow or model, add it to targets in tracegrade.config.ts.'
              : 'The flow, agent or model that answers each example.'
          }
          data={[
            { value: '', label: "None: score the dataset's own responses" },
            ...(targets ?? []).map((entry) => entry.name),
          ]}
          value={target}
          onChange={(event) => choose({ target: event.target.value || undefined })}
        />
        <NativeSelect
          label="Dataset"
          description={at !== undefined && `As it was at version ${at}.`}
          data={[
            { value: '', label: 'Choose a dataset', disabled: true },
            ...(datasets ?? []).map((entry) => ({
              value: entry.name,
              label: `${entry.name} (${counted(entry.size, 'example')})`,
            })),
          ]}
          value={dataset}
          onChange={({ target: { value } }) => {
            const own = datasets?.find((entry) => entry.name === value)?.target;
            choose({ dataset: value, at: undefined, target: target || own || undefined });
          }}
        />
        {datasets?.length === 0 && (
          <Text size="sm" data-prose>
            There is no dataset yet.{' '}
            <Link to="/datasets" search={{ dialog: 'new' }}>
              Create one
            </Link>
            .
          </Text>
        )}
        <MetricPicker
          description="With none chosen: your own metrics, and the free ones that apply."
          ofTarget={ofTarget}
          value={metrics ?? []}
          onChange={(names) => choose({ metrics: names.join() || undefined })}
        />
        <TextInput
          label="Name"
          description="Optional."
          value={name}
          onChange={(event) => setName(event.target.value)}
        />
        <Disclosure summary="Run context">
          <Textarea
            aria-label="Run context"
            description={'JSON that the target is given beside each input, such as { "auth": { "uid": "test" } }.'}
            value={contextText}
            onChange={(event) => setContextText(event.target.value)}
            error={!isObject(context) && 'This must be a JSON object.'}
          />
        </Disclosure>
        {plan.isLoading && <Loading rows={1} height={56} />}
        {plan.isSuccess && <Plan plan={plan.data} hasTarget={target !== ''} />}
        <Fault error={plan.error} />
      </Form>
    </Dialog>
  );
}

function Plan({ plan: { rows, metrics }, hasTarget }: { plan: RunPlan; hasTarget: boolean }): ReactNode {
  const paid = metrics.filter(({ calls }) => calls > 0);
  return (
    <Callout tone="accent">
      Scores {counted(rows, 'row')} with {metrics.map(({ metric }) => metric).join(', ')}.{' '}
      {paid.length === 0 && <b>These metrics cost nothing.</b>}
      {paid.map(({ metric, calls, costUsd }) => (
        <div key={metric}>
          <b>{metric}</b>: up to {counted(calls, 'call')},{' '}
          {costUsd === null ? 'at a price that is not known' : `about ${formatCost(costUsd)}`}.
        </div>
      ))}
      {hasTarget && <div>What the target itself spends is not included.</div>}
    </Callout>
  );
}

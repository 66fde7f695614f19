import { Group, NativeSelect, Progress, Text } from '@mantine/core';
import { type ReactNode, useState } from 'react';
import type { RuleView } from '../../../model/api/rules.ts';
import type { Task } from '../../../model/api/tasks.ts';
import { Action } from '../../components/action.tsx';
import { Dialog, Fault, Form } from '../../components/form.tsx';
import { api } from '../../lib/api.ts';
import { useChange } from '../../lib/changes.ts';
import { counted, formatCount } from '../../lib/format.ts';
import { RANGES } from '../../lib/scope.ts';
import { useClock } from '../../lib/time.ts';

export function StartBackfill({ rule: { name }, close }: { rule: RuleView; close: () => void }): ReactNode {
  const [range, setRange] = useState('24h');
  const start = useChange('rules', () => {
    const ms = RANGES.find(({ id }) => id === range)?.ms;
    return api.backfillRule({ params: { name }, body: { from: ms && Date.now() - ms } });
  });
  return (
    <Dialog title={`Backfill ${name}`} close={close}>
      <Form verb="Start" submit={() => start.mutate(undefined, { onSuccess: close })} cancel={close} state={start}>
        <NativeSelect
          label="Stored traces of"
          data={RANGES.map(({ id, label }) => ({ value: id, label }))}
          value={range}
          onChange={(event) => setRange(event.target.value)}
        />
        <Text size="sm" c="dimmed">
          The rule samples them as it does new traces. The work waits behind live traffic, and stays within the rule's
          daily budget.
        </Text>
      </Form>
    </Dialog>
  );
}

export function BackfillProgress({ task: { id, status, total, done, jobs, createdMs } }: { task: Task }): ReactNode {
  const clock = useClock();
  const cancel = useChange('rules', () => api.cancelTask({ params: { id } }));
  if (status !== 'running') {
    return (
      <Text size="xs" c="dimmed">
        The backfill of {counted(total, 'trace')} from {clock.moment(createdMs)}{' '}
        {status === 'done' ? 'is done' : 'was cancelled'}.
      </Text>
    );
  }
  return (
    <>
      <Group gap="sm" wrap="nowrap">
        <Text fz={13} data-number>
          Backfill: {formatCount(done)} of {counted(total, 'trace')} read, {counted(jobs, 'score')} still to make
        </Text>
        <Progress aria-label="Backfill" flex={1} value={(100 * done) / Math.max(1, total + jobs)} />
        <Action needs="admin" loading={cancel.isPending} onClick={() => cancel.mutate()}>
          Cancel the backfill
        </Action>
      </Group>
      <Fault error={cancel.error} />
    </>
  );
}

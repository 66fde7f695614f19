import { Autocomplete, Button, CloseButton, Group, Stack, Text, TextInput } from '@mantine/core';
import { IconTag, IconThumbDown, IconThumbUp } from '@tabler/icons-react';
import { useMutation, useQuery } from '@tanstack/react-query';
import { type ReactNode, useState } from 'react';
import type { Feedback } from '../../model/api/feedback.ts';
import { GRANTS } from '../../model/api/route.ts';
import type { TraceDetail } from '../../model/api/traces.ts';
import { api, callerQuery, queryClient } from '../lib/api.ts';
import { formatScore } from '../lib/format.ts';
import { isFeedback } from '../lib/metrics.ts';
import { Some } from './content/disclosure.tsx';
import { PlainText } from './content/plain-text.tsx';
import { Fault } from './form.tsx';
import { Tag } from './marks.tsx';
import { Panel } from './page.tsx';

export const DEFAULT_LABEL = 'quality';

/** A trace's feedback and labels, and a form for those who may label it. */
export function Labels({ trace: { traceId, feedback, scores } }: { trace: TraceDetail }): ReactNode {
  const caller = useQuery(callerQuery).data;
  const mayLabel = caller !== undefined && GRANTS[caller.role].includes('review');
  const [name, setName] = useState('');
  const [comment, setComment] = useState('');
  const change = useMutation({
    mutationFn: (call: () => Promise<unknown>) => call(),
    onSuccess: () => queryClient.invalidateQueries({ queryKey: ['trace', traceId] }),
  });
  const label = (value: boolean): void => {
    const body = {
      traceId,
      name: name.trim() || DEFAULT_LABEL,
      value,
      comment: comment.trim() || undefined,
      author: caller?.name ?? undefined,
    };
    change.mutate(() => api.addLabel({ body }), { onSuccess: () => setComment('') });
  };
  const remove = (given: Feedback): void =>
    change.mutate(() => api.deleteLabel({ params: { traceId, name: given.name }, query: { author: given.author } }));
  const metrics = scores.map(({ metric }) => metric).filter((metric) => !isFeedback(metric));
  if (!mayLabel && feedback.length === 0) return null;
  return (
    <Panel title="Labels and feedback">
      <Stack gap="xs">
        <Some items={feedback}>
          {(given) => (
            <Given
              key={JSON.stringify([given.name, given.source, given.author])}
              given={given}
              remove={
                mayLabel && given.source === 'reviewer' && (given.author || null) === caller.name ? remove : undefined
              }
            />
          )}
        </Some>
        {mayLabel && (
          <>
            <TextInput
              size="xs"
              aria-label="Comment"
              placeholder="Comment (optional)"
              maxLength={10_000}
              value={comment}
              onChange={(event) => setComment(event.target.value)}
            />
            <Group gap={6} wrap="nowrap">
              <Autocomplete
                size="xs"
                flex={1}
                aria-label="What to label"
                title="What to label"
                leftSection={<IconTag size={14} />}
                placeholder={DEFAULT_LABEL}
                data={[...new Set([DEFAULT_LABEL, ...metrics])]}
                value={name}
                onChange={setName}
              />
              <Button
                variant="default"
                px="xs"
                leftSection={<IconThumbUp size={14} />}
                disabled={change.isPending}
                onClick={() => label(true)}
              >
                Good
              </Button>
              <Button
                variant="default"
                px="xs"
                leftSection={<IconThumbDown size={14} />}
                disabled={change.isPending}
                onClick={() => label(false)}
              >
                Bad
              </Button>
            </Group>
          </>
        )}
        <Fault error={change.error} />
      </Stack>
    </Panel>
  );
}

function Given({ given, remove }: { given: Feedback; remove?: (given: Feedback) => void }): ReactNode {
  const { name, value, source, author, comment } = given;
  return (
    <div>
      <Group gap={6} wrap="nowrap">
        <Text size="sm" fw={550} truncate>
          {name}
        </Text>
        <Text size="xs" c="dimmed" flex={1} truncate>
          {author ? `${author}, ${source}` : source}
        </Text>
        {typeof value === 'number' ? (
          <Tag>{formatScore(value)}</Tag>
        ) : (
          <Tag tone={value ? 'good' : 'bad'} icon={value ? IconThumbUp : IconThumbDown}>
            {value ? 'good' : 'bad'}
          </Tag>
        )}
        {remove && <CloseButton size="sm" aria-label={`Take back the label ${name}`} onClick={() => remove(given)} />}
      </Group>
      {comment && (
        <Text component="div" fz={12.5} c="dimmed">
          <PlainText text={comment} />
        </Text>
      )}
    </div>
  );
}

import { Button, Group, Kbd, Stack, Text, TextInput } from '@mantine/core';
import { IconChecks, IconThumbDown, IconThumbUp } from '@tabler/icons-react';
import { useMutation, useQuery } from '@tanstack/react-query';
import { type ReactNode, useEffect, useRef, useState } from 'react';
import { inStatistics } from '../../../model/filter.ts';
import { Action, useRefusal } from '../../components/action.tsx';
import { CaseView } from '../../components/content/case-view.tsx';
import { Fault } from '../../components/form.tsx';
import { Callout, Tag } from '../../components/marks.tsx';
import { Columns, Panel } from '../../components/page.tsx';
import { Empty, Loaded } from '../../components/states.tsx';
import { api, callerQuery, queryClient, traceQuery } from '../../lib/api.ts';
import { useKeys } from '../../lib/keys.ts';
import { useMetricInfo } from '../../lib/metrics.ts';
import { useScope } from '../../lib/scope.ts';
import { useUrlState } from '../../lib/url-state.ts';

const BATCH = 200;

/** One trace at a time, without its scores or others' labels, since those would sway the label. */
export function Queue({ name }: { name: string }): ReactNode {
  const scope = useScope();
  const [{ trace: named }, update] = useUrlState();
  const query = useQuery({
    queryKey: ['review', name, scope.search],
    queryFn: ({ signal }) =>
      api.getReviewQueue({ filter: inStatistics(scope.filter()), query: { labelName: name, limit: BATCH }, signal }),
    // The batch must hold still while it is worked through.
    staleTime: Infinity,
    gcTime: 0,
  });
  const show = (trace: string | undefined): void => update({ trace }, { replace: true });
  const isByScore = Object.keys(scope.conditions).some((key) => /^(score|feedback)\./.test(key));
  return (
    <Stack gap={14}>
      {isByScore && (
        <Callout tone="warn">
          A filter on a score gives its verdict away, and these traces are no fair sample for measuring agreement.
        </Callout>
      )}
      <Loaded query={query}>
        {({ traceIds }) => {
          const traceId = named ?? traceIds[0];
          if (traceId === undefined) {
            return (
              <Panel>
                <Empty
                  icon={IconChecks}
                  title="Nothing is left to label"
                  text={`No trace in this time range and filter lacks a label for ${name}.`}
                >
                  <Button onClick={() => update({ view: 'agreement' })}>See the agreement</Button>
                </Empty>
              </Panel>
            );
          }
          const place = traceIds.indexOf(traceId);
          const [previous, next] = [traceIds[place - 1], traceIds[place + 1]];
          return (
            <Labelling
              key={traceId}
              {...{ name, traceId, next }}
              position={place < 0 ? '' : `${place + 1} of ${traceIds.length}${traceIds.length === BATCH ? '+' : ''}`}
              back={previous === undefined ? undefined : () => show(previous)}
              forward={async () => (next ? show(next) : query.refetch().then(() => show(undefined)))}
            />
          );
        }}
      </Loaded>
    </Stack>
  );
}

type LabellingProps = {
  name: string;
  traceId: string;
  next: string | undefined;
  position: string;
  back: (() => void) | undefined;
  forward: () => Promise<void>;
};

function Labelling({ name, traceId, next, position, back, forward }: LabellingProps): ReactNode {
  const query = useQuery(traceQuery(traceId));
  const author = useQuery(callerQuery).data?.name ?? undefined;
  const refusal = useRefusal('review');
  const meaning = useMetricInfo(name)?.description;
  const own = query.data?.feedback.find(
    (given) => given.source === 'reviewer' && given.name === name && given.author === author,
  );
  const [typed, setTyped] = useState<string>();
  const comment = typed ?? own?.comment ?? '';
  const commentInput = useRef<HTMLInputElement>(null);
  const save = useMutation({
    mutationFn: async (value: boolean) => {
      await api.addLabel({ body: { traceId, name, value, author, comment: comment.trim() || undefined } });
      void queryClient.invalidateQueries({ queryKey: traceQuery(traceId).queryKey });
      await forward();
    },
  });
  // Only a trace that is on the screen can be labelled.
  const label = (value: boolean): unknown => query.data && !save.isPending && !refusal && save.mutate(value);
  useEffect(() => {
    scrollTo(0, 0);
    if (next) void queryClient.prefetchQuery({ ...traceQuery(next), staleTime: 60_000 });
  }, [next]);
  useKeys({
    g: ({ repeat }) => repeat || label(true),
    b: ({ repeat }) => repeat || label(false),
    j: forward,
    k: () => back?.(),
    c: () => commentInput.current?.focus(),
  });
  const hint = (key: string): ReactNode => (
    <Kbd size="xs" aria-hidden>
      {key}
    </Kbd>
  );
  const controls = (
    <Panel title={`Label: ${name}`} note={position}>
      <Stack gap="sm">
        <Text size="sm">{meaning ? `Does it pass? ${meaning}` : 'Is the response good?'}</Text>
        {own && (
          <Text size="sm">
            Your label: <Tag tone={own.value ? 'good' : 'bad'}>{own.value ? 'good' : 'bad'}</Tag>
          </Text>
        )}
        <Group grow gap="xs">
          <Action needs="review" size="sm" icon={IconThumbUp} rightSection={hint('g')} onClick={() => label(true)}>
            Good
          </Action>
          <Action needs="review" size="sm" icon={IconThumbDown} rightSection={hint('b')} onClick={() => label(false)}>
            Bad
          </Action>
        </Group>
        <TextInput
          ref={commentInput}
          aria-label="Comment"
          placeholder="Comment, saved with the label"
          maxLength={10_000}
          rightSection={hint('c')}
          value={comment}
          onChange={(event) => setTyped(event.target.value)}
          onKeyDown={({ key, currentTarget }) => (key === 'Enter' || key === 'Escape') && currentTarget.blur()}
        />
        <Group grow gap="xs">
          <Button variant="default" rightSection={hint('k')} disabled={!back} onClick={back}>
            Back
          </Button>
          <Button variant="default" rightSection={hint('j')} onClick={forward}>
            Skip
          </Button>
        </Group>
        {refusal && <Callout tone="warn">{refusal}</Callout>}
        <Fault error={save.error} />
        <Text size="xs" c="dimmed">
          Scores and others' labels are hidden, and the order does not depend on them, so that they cannot sway you.
        </Text>
      </Stack>
    </Panel>
  );
  return (
    <Columns side={controls} stickySide>
      <Loaded query={query}>
        {({ flow, evalCase }) => (
          <Panel title={flow || 'Trace'}>
            {evalCase ? <CaseView evalCase={evalCase} /> : 'No conversation could be read.'}
          </Panel>
        )}
      </Loaded>
    </Columns>
  );
}

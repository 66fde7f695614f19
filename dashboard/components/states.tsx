import { Button, Group, Skeleton, Stack, Text } from '@mantine/core';
import { type Icon, IconAlertTriangle, IconSearchOff } from '@tabler/icons-react';
import type { ReactNode } from 'react';
import { messageOf } from '../../model/text.ts';
import { useScope } from '../lib/scope.ts';
import { useUrlState, without } from '../lib/url-state.ts';
import { Callout, IconDisc, type Tone } from './marks.tsx';

type EmptyProps = { icon: Icon; title: string; text?: ReactNode; tone?: Tone; children?: ReactNode };

/** Says why there is nothing to show. Its children are the ways on. */
export function Empty({ icon, title, text, tone = 'accent', children }: EmptyProps): ReactNode {
  return (
    <Stack align="center" gap={6} py={56} px="md" ta="center">
      <IconDisc icon={icon} tone={tone} size={44} />
      <Text fw={600} mt={6}>
        {title}
      </Text>
      {text && (
        <Text size="sm" c="dimmed" maw={480}>
          {text}
        </Text>
      )}
      <Group gap="xs" mt="xs">
        {children}
      </Group>
    </Stack>
  );
}

/** For a time range and filter that nothing matches. */
export function NoMatches({ what, text }: { what: string; text?: string }): ReactNode {
  const { conditions, range } = useScope();
  const [, update] = useUrlState();
  const keys = Object.keys(conditions);
  return (
    <Empty
      icon={IconSearchOff}
      title={keys.length > 0 ? `No ${what} match these filters` : `No ${what} in this time range`}
      text={text}
    >
      {keys.length > 0 && (
        <Button variant="default" onClick={() => update(without(keys))}>
          Clear the filters
        </Button>
      )}
      {range?.id !== 'all' && (
        <Button variant="default" onClick={() => update({ range: 'all', from: undefined, to: undefined })}>
          Look in all time
        </Button>
      )}
    </Empty>
  );
}

export function Failure({ error, retry }: { error: unknown; retry: () => void }): ReactNode {
  return (
    <div role="alert">
      <Empty icon={IconAlertTriangle} tone="bad" title="This could not be loaded" text={messageOf(error)}>
        <Button variant="default" onClick={() => retry()}>
          Try again
        </Button>
      </Empty>
    </div>
  );
}

export function Loading({ rows = 6, height = 40 }: { rows?: number; height?: number }): ReactNode {
  return (
    <Stack gap="xs" role="status" aria-label="Loading">
      {Array.from({ length: rows }, (_, row) => 1 - row / (rows + 1)).map((opacity) => (
        <Skeleton key={opacity} height={height} opacity={opacity} />
      ))}
    </Stack>
  );
}

type LoadedProps<Data> = {
  query: { data: Data | undefined; error: Error | null; refetch: () => unknown };
  loading?: ReactNode;
  children: (data: Data) => ReactNode;
};

/** A query's data, or its loading or error state. Data that could not be refreshed stays, and is marked. */
export function Loaded<Data>({ query, loading = <Loading />, children }: LoadedProps<Data>): ReactNode {
  const { data, error, refetch } = query;
  if (data === undefined) return error ? <Failure error={error} retry={refetch} /> : loading;
  return (
    <>
      {error && <Callout tone="warn">This may be out of date: {error.message}</Callout>}
      {children(data)}
    </>
  );
}

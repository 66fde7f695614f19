import { Button, Divider, Group, Popover, Stack, Text, TextInput } from '@mantine/core';
import { IconCalendar, IconChevronDown } from '@tabler/icons-react';
import { type ReactNode, useState } from 'react';
import { RANGES, useScope } from '../../lib/scope.ts';
import { type Clock, DAY, useClock } from '../../lib/time.ts';
import { type Search, useUrlState } from '../../lib/url-state.ts';

export function TimeRange(): ReactNode {
  const [search, update] = useUrlState();
  const { range } = useScope();
  const clock = useClock();
  const [opened, setOpened] = useState(false);
  const [from, to] = [timeOf(search.from), timeOf(search.to)];
  const choose = (changes: Search): void => {
    update({ range: undefined, from: undefined, to: undefined, ...changes });
    setOpened(false);
  };
  return (
    <Popover opened={opened} onChange={setOpened} position="bottom-end" trapFocus returnFocus>
      <Popover.Target>
        <Button
          variant="default"
          leftSection={<IconCalendar size={14} />}
          rightSection={<IconChevronDown size={14} />}
          onClick={() => setOpened(!opened)}
        >
          {range?.label ?? describe(from, to, clock)}
        </Button>
      </Popover.Target>
      <Popover.Dropdown p="xs">
        <Group align="stretch" gap="sm">
          <Stack gap={0}>
            {RANGES.map(({ id, label }) => (
              <Button
                key={id}
                variant={id === range?.id ? 'filled' : 'subtle'}
                color={id === range?.id ? undefined : 'gray'}
                justify="start"
                onClick={() => choose({ range: id })}
              >
                {label}
              </Button>
            ))}
          </Stack>
          <Divider orientation="vertical" />
          <FixedRange fromMs={from ?? Date.now() - (range?.ms ?? DAY)} toMs={to ?? Date.now()} choose={choose} />
        </Group>
      </Popover.Dropdown>
    </Popover>
  );
}

function FixedRange({
  fromMs,
  toMs,
  choose,
}: {
  fromMs: number;
  toMs: number;
  choose: (changes: Search) => void;
}): ReactNode {
  const clock = useClock();
  const [from, setFrom] = useState(clock.toInput(fromMs));
  const [to, setTo] = useState(clock.toInput(toMs));
  const field = {
    type: 'datetime-local',
    size: 'xs',
    required: true,
    withAsterisk: false,
    min: '1970-01-02T00:00',
    max: '9999-01-01T00:00',
  };
  const iso = (value: string): string => new Date(clock.fromInput(value)).toISOString();
  return (
    <form action={() => choose({ from: iso(from), to: iso(to) })}>
      <Stack gap="xs">
        <TextInput {...field} label="From" value={from} onChange={(event) => setFrom(event.target.value)} />
        <TextInput
          {...field}
          label="To"
          value={to}
          onChange={(event) => setTo(event.target.value)}
          error={to <= from && 'Must be after the start'}
        />
        <Text size="xs" c="dimmed">
          Times are in {clock.zoneName}.
        </Text>
        <Button type="submit" disabled={to <= from}>
          Apply
        </Button>
      </Stack>
    </form>
  );
}

function timeOf(text: string | undefined): number | undefined {
  const ms = new Date(/^\d+$/.test(text ?? '') ? Number(text) : (text ?? '')).getTime();
  return Number.isNaN(ms) ? undefined : ms;
}

function describe(from: number | undefined, to: number | undefined, clock: Clock): string {
  if (from === undefined) return to === undefined ? 'Choose a time' : `Before ${clock.moment(to)}`;
  return to === undefined ? `Since ${clock.moment(from)}` : clock.period(from, to);
}

import { Button, Group, TextInput } from '@mantine/core';
import { useDebouncedCallback } from '@mantine/hooks';
import { IconSearch } from '@tabler/icons-react';
import { type ReactNode, useEffect, useRef } from 'react';
import { useKeys } from '../../lib/keys.ts';
import { useScope } from '../../lib/scope.ts';
import { useUrlState, without } from '../../lib/url-state.ts';
import { AddFilter } from './add-filter.tsx';
import { Chips } from './chips.tsx';

/** Edits the filters in the address, which `useScope` reads. Its children stand at its far end. */
export function FilterBar({ children }: { children?: ReactNode }): ReactNode {
  const { conditions } = useScope();
  const [, update] = useUrlState();
  const chips = Object.entries(conditions).filter(([key]) => key !== 'search');
  return (
    <Group gap="xs">
      <SearchBox />
      <AddFilter update={update} />
      <Chips conditions={chips} update={update} />
      {chips.length > 1 && (
        <Button variant="subtle" color="gray" onClick={() => update(without(Object.keys(conditions)))}>
          Clear
        </Button>
      )}
      <Group gap="xs" ml="auto">
        {children}
      </Group>
    </Group>
  );
}

function SearchBox(): ReactNode {
  const [{ search = '' }, update] = useUrlState();
  const input = useRef<HTMLInputElement>(null);
  const sent = useRef(search);
  const send = useDebouncedCallback((text: string) => {
    sent.current = text;
    update({ search: text || undefined }, { replace: search !== '' });
  }, 250);
  // The address may change by other means, such as the back button. What is being typed is left alone.
  useEffect(() => {
    if (input.current && search !== sent.current) input.current.value = search;
    sent.current = search;
  }, [search]);
  useKeys({ '/': () => input.current?.focus() });
  return (
    <TextInput
      ref={input}
      type="search"
      size="xs"
      w={260}
      maxLength={1000}
      aria-label="Search prompts and responses"
      placeholder="Search prompts and responses"
      leftSection={<IconSearch size={14} />}
      defaultValue={search}
      onChange={(event) => send(event.target.value)}
    />
  );
}

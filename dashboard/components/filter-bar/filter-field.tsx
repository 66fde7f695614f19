import { Group, Input } from '@mantine/core';
import type { ReactNode } from 'react';
import type { Filter } from '../../../model/filter.ts';
import { filterToQuery, queryToFilter } from '../../../model/filter-query.ts';
import type { Search } from '../../lib/url-state.ts';
import { AddFilter } from './add-filter.tsx';
import { Chips } from './chips.tsx';

type FilterFieldProps = { label: string; description: string; value: Filter; onChange: (filter: Filter) => void };

/** A filter as a field of a form. The server checks it. */
export function FilterField({ label, description, value, onChange }: FilterFieldProps): ReactNode {
  const conditions = filterToQuery(value);
  const update = (changes: Search): void => {
    const kept = Object.entries({ ...conditions, ...changes }).filter(([, text]) => text !== undefined);
    onChange(queryToFilter(Object.fromEntries(kept) as Record<string, string>));
  };
  return (
    <Input.Wrapper label={label} description={description} labelElement="div" role="group" aria-label={label}>
      <Group gap="xs" mt={6}>
        <AddFilter update={update} />
        <Chips conditions={Object.entries(conditions)} update={update} />
      </Group>
    </Input.Wrapper>
  );
}

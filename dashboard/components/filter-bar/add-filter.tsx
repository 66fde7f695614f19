import { Autocomplete, Button, Group, NativeSelect, Popover, Stack, TextInput } from '@mantine/core';
import { IconFilterPlus } from '@tabler/icons-react';
import { useQuery } from '@tanstack/react-query';
import { type ReactNode, useState } from 'react';
import { filterValuesQuery } from '../../lib/api.ts';
import type { Search } from '../../lib/url-state.ts';
import { NAMED } from './conditions.ts';

const FIELDS = {
  ...NAMED,
  score: 'Score',
  feedback: 'Feedback',
  error: 'Outcome of the run',
  duration: 'Duration in ms',
  cost: 'Cost in dollars',
  metadata: 'Metadata',
  llm: 'LLM work',
  production: 'Kind of traffic',
};
type Field = keyof typeof FIELDS;

const SUGGESTING = {
  size: 'xs',
  required: true,
  withAsterisk: false,
  limit: 50,
  comboboxProps: { withinPortal: false },
};

export function AddFilter({ update }: { update: (changes: Search) => void }): ReactNode {
  const [opened, setOpened] = useState(false);
  const [field, setField] = useState<Field>('flow');
  const apply = (form: FormData): void => {
    const path = [field, form.get('name')].filter(Boolean).join('.');
    const changes: Search = {};
    for (const [input, value] of form) {
      if (input !== 'name') changes[input === 'value' ? path : `${path}.${input}`] = String(value) || undefined;
    }
    update(changes);
    setOpened(false);
  };
  return (
    <Popover opened={opened} onChange={setOpened} position="bottom-start" width={280} trapFocus returnFocus>
      <Popover.Target>
        <Button variant="default" leftSection={<IconFilterPlus size={14} />} onClick={() => setOpened(!opened)}>
          Add filter
        </Button>
      </Popover.Target>
      <Popover.Dropdown>
        <Stack gap="xs">
          <NativeSelect
            size="xs"
            label="Filter by"
            value={field}
            onChange={(event) => setField(event.target.value as Field)}
            data={Object.entries(FIELDS).map(([value, label]) => ({ value, label }))}
          />
          <form key={field} action={apply}>
            <Stack gap="xs">
              <Inputs field={field} />
              <Button type="submit">Apply</Button>
            </Stack>
          </form>
        </Stack>
      </Popover.Dropdown>
    </Popover>
  );
}

function Inputs({ field }: { field: Field }): ReactNode {
  const { data: known } = useQuery(filterValuesQuery);
  const bounds = (
    <Group grow gap="xs">
      <TextInput size="xs" type="number" step="any" name="min" label="At least" />
      <TextInput size="xs" type="number" step="any" name="max" label="At most" />
    </Group>
  );
  switch (field) {
    case 'duration':
    case 'cost':
      return bounds;
    case 'error':
      return <Choice name="value" label="The run" options={{ true: 'Failed', false: 'Succeeded' }} />;
    case 'llm':
      return <Choice name="value" label="The trace has" options={{ true: 'LLM work', false: 'No LLM work' }} />;
    case 'production':
      return (
        <Choice
          name="value"
          label="The trace is"
          options={{ true: 'Production traffic', false: 'From an evaluation run, or without LLM work' }}
        />
      );
    case 'score':
    case 'feedback': {
      const names = (known?.metrics ?? []).filter((name) => name.startsWith('feedback:') === (field === 'feedback'));
      return (
        <>
          <Autocomplete
            {...SUGGESTING}
            name="name"
            label="Name"
            data={names.map((name) => name.replace(/^feedback:/, ''))}
          />
          <Choice name="passed" label="Verdict" options={{ '': 'Any', false: 'Did not pass', true: 'Passed' }} />
          {bounds}
        </>
      );
    }
    case 'metadata':
      return (
        <>
          <Autocomplete {...SUGGESTING} name="name" label="Key" data={known?.metadataKeys} />
          <Autocomplete {...SUGGESTING} name="value" label="Value" />
        </>
      );
    default:
      return (
        <Autocomplete
          {...SUGGESTING}
          name="value"
          label="Value"
          data={field === 'sessionId' || field === 'userId' ? [] : known?.[field]}
        />
      );
  }
}

function Choice({ options, ...props }: { name: string; label: string; options: Record<string, string> }): ReactNode {
  return (
    <NativeSelect size="xs" {...props} data={Object.entries(options).map(([value, label]) => ({ value, label }))} />
  );
}

import { Autocomplete, Button, Combobox, Group, NumberInput, Stack, Text, Textarea } from '@mantine/core';
import { IconDatabasePlus } from '@tabler/icons-react';
import { useMutation, useQuery } from '@tanstack/react-query';
import { Link } from '@tanstack/react-router';
import { type ReactNode, useState } from 'react';
import type { Filter } from '../../model/filter.ts';
import { type Json, parseJson } from '../../model/json.ts';
import { api, queryClient } from '../lib/api.ts';
import { datasetsQuery } from '../lib/evaluations.ts';
import { counted } from '../lib/format.ts';
import { Action } from './action.tsx';
import { Dialog, Form } from './form.tsx';
import { Callout } from './marks.tsx';

type Source = { traceIds: string[] } | { filter: () => Filter };

type AddToDatasetProps = {
  source: Source;
  /** For one trace: whether its flow returns a structure, so that its reference is one too. */
  structured?: boolean;
};

const DEFAULT_LIMIT = 1000;

/** A button that copies traces into a dataset, old or new. One trace can be given its right answer. */
export function AddToDataset({ source, structured }: AddToDatasetProps): ReactNode {
  const [opened, setOpened] = useState(false);
  const close = (): void => setOpened(false);
  return (
    <>
      <Action needs="review" icon={IconDatabasePlus} onClick={() => setOpened(true)}>
        Add to dataset
      </Action>
      {opened && (
        <Dialog
          title={`Add ${'filter' in source ? 'the matching traces' : counted(source.traceIds.length, 'trace')} to a dataset`}
          close={close}
        >
          <Choice source={source} structured={structured} close={close} />
        </Dialog>
      )}
    </>
  );
}

function Choice({ source, structured, close }: AddToDatasetProps & { close: () => void }): ReactNode {
  const datasets = useQuery(datasetsQuery);
  const [typed, setTyped] = useState('');
  const [reference, setReference] = useState('');
  const [limit, setLimit] = useState<number | string>(DEFAULT_LIMIT);
  const name = typed.trim();
  const known = datasets.data?.datasets.find((dataset) => dataset.name === name);
  const add = useMutation({
    mutationFn: async () => {
      if (!known) await api.createDataset({ body: { name } });
      const body =
        'filter' in source
          ? { filter: source.filter(), limit: limit === '' ? undefined : Number(limit) }
          : { ...source, reference: referenceOf(reference, structured) };
      return api.addTraces({ params: { name }, body });
    },
    onSettled: () => queryClient.invalidateQueries({ queryKey: ['datasets'] }),
  });
  if (add.data) {
    const { added, changed, skipped, size } = add.data;
    return (
      <Stack gap="sm" role="status">
        <Callout tone={added + changed > 0 ? 'good' : 'warn'}>
          {added > 0 && `Added ${counted(added, 'example')}. `}
          {changed > 0 && `Updated ${counted(changed, 'example')}. `}
          {added + changed === 0 && 'Nothing new was added. '}
          <b>{name}</b> now has {counted(size, 'example')}.
        </Callout>
        {skipped > 0 && (
          <Text size="sm">Left out {counted(skipped, 'trace')} with no prompt or input to run again.</Text>
        )}
        <Group justify="end" gap="xs">
          <Button variant="default" onClick={close} autoFocus>
            Done
          </Button>
          <Button renderRoot={(props) => <Link to="/datasets/$name" params={{ name }} {...props} />}>
            Open the dataset
          </Button>
        </Group>
      </Stack>
    );
  }
  return (
    <Form
      verb={known || !name ? 'Add' : 'Create and add'}
      submit={add.mutate}
      cancel={close}
      state={{ isPending: add.isPending, error: add.error ?? datasets.error }}
      disabled={!name || !datasets.data}
    >
      <Autocomplete
        data-autofocus
        label="Dataset"
        description={known ? `It has ${counted(known.size, 'example')}.` : 'Choose one, or type a new name.'}
        data={datasets.data?.datasets.map((dataset) => dataset.name)}
        value={typed}
        onChange={setTyped}
        openOnFocus={false}
        rightSection={<Combobox.Chevron />}
        rightSectionPointerEvents="none"
        limit={50}
      />
      {'filter' in source ? (
        <NumberInput
          label="At most"
          description="The newest are taken. Leave it empty for all."
          min={1}
          allowDecimal={false}
          allowNegative={false}
          hideControls
          value={limit}
          onChange={setLimit}
        />
      ) : (
        source.traceIds.length === 1 && (
          <Textarea
            label="The right answer"
            description={`Optional. It becomes the example's reference.${structured ? ' This flow returns a structure, so write JSON.' : ''}`}
            rows={5}
            dir="auto"
            value={reference}
            onChange={(event) => setReference(event.target.value)}
          />
        )
      )}
    </Form>
  );
}

function referenceOf(text: string, structured: boolean | undefined): Json | undefined {
  if (text.trim() === '') return undefined;
  return structured ? (parseJson(text) ?? text) : text;
}

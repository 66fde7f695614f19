import { Autocomplete, Button, Combobox, Group, Modal, NumberInput, Stack, Text, Textarea } from '@mantine/core';
import { IconDatabasePlus } from '@tabler/icons-react';
import { useMutation, useQuery } from '@tanstack/react-query';
import { type ReactNode, useState } from 'react';
import type { Filter } from '../../model/filter.ts';
import { type Json, parseJson } from '../../model/json.ts';
import { api, queryClient } from '../lib/api.ts';
import { counted } from '../lib/format.ts';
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
      <Button variant="default" leftSection={<IconDatabasePlus size={14} />} onClick={() => setOpened(true)}>
        Add to dataset
      </Button>
      <Modal
        opened={opened}
        onClose={close}
        title={
          <b>
            Add {'filter' in source ? 'the matching traces' : counted(source.traceIds.length, 'trace')} to a dataset
          </b>
        }
      >
        <Form source={source} structured={structured} close={close} />
      </Modal>
    </>
  );
}

function Form({ source, structured, close }: AddToDatasetProps & { close: () => void }): ReactNode {
  const datasets = useQuery({ queryKey: ['datasets'], queryFn: () => api.listDatasets() });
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
        <Button ml="auto" onClick={close} autoFocus>
          Done
        </Button>
      </Stack>
    );
  }
  const error = add.error ?? datasets.error;
  return (
    <form action={() => add.mutate()}>
      <Stack gap="sm">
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
        {error && (
          <div role="alert">
            <Callout tone="bad">{error.message}</Callout>
          </div>
        )}
        <Group justify="end" gap="xs">
          <Button variant="default" onClick={close}>
            Cancel
          </Button>
          <Button type="submit" disabled={!name || !datasets.data} loading={add.isPending}>
            {known || !name ? 'Add' : 'Create and add'}
          </Button>
        </Group>
      </Stack>
    </form>
  );
}

function referenceOf(text: string, structured: boolean | undefined): Json | undefined {
  if (text.trim() === '') return undefined;
  return structured ? (parseJson(text) ?? text) : text;
}

import { Group, NativeSelect, Radio, Textarea, TextInput } from '@mantine/core';
import { useQuery } from '@tanstack/react-query';
import { useNavigate } from '@tanstack/react-router';
import { type ReactNode, useState } from 'react';
import type { Dataset } from '../../../model/api/datasets.ts';
import { Dialog, Form } from '../../components/form.tsx';
import { api } from '../../lib/api.ts';
import { useChange } from '../../lib/changes.ts';
import { targetsQuery } from '../../lib/evaluations.ts';

/** Creates a dataset, or changes the settings of the one given. */
export function DatasetSettings({ dataset, close }: { dataset?: Dataset; close: () => void }): ReactNode {
  const navigate = useNavigate();
  const [name, setName] = useState('');
  const [type, setType] = useState(dataset?.type ?? 'flow');
  const [target, setTarget] = useState(dataset?.target ?? '');
  const [description, setDescription] = useState(dataset?.description ?? '');
  const known = useQuery(targetsQuery).data?.targets.map((entry) => entry.name) ?? [];
  const save = useChange('datasets', () => {
    const settings = { description, target: (type === 'flow' && target) || null };
    return dataset
      ? api.updateDataset({ params: { name: dataset.name }, body: settings })
      : api.createDataset({ body: { name: name.trim(), type, ...settings } });
  });
  const open = (saved: Dataset): void =>
    void navigate({ to: '/datasets/$name', params: { name: saved.name }, replace: true });
  return (
    <Dialog title={dataset ? 'Dataset settings' : 'New dataset'} close={close}>
      <Form
        verb={dataset ? 'Save' : 'Create'}
        submit={() => save.mutate(undefined, { onSuccess: open })}
        cancel={close}
        state={save}
        disabled={!dataset && !name.trim()}
      >
        {!dataset && (
          <>
            <TextInput data-autofocus label="Name" value={name} onChange={(event) => setName(event.target.value)} />
            <Radio.Group label="Type" value={type} onChange={(value) => setType(value as Dataset['type'])}>
              <Group grow align="start" mt={6}>
                <Radio value="flow" label="Flow" description="Each input is the argument of a flow or agent." />
                <Radio value="model" label="Model" description="Each input is a prompt, or a request with messages." />
              </Group>
            </Radio.Group>
          </>
        )}
        {type === 'flow' && (
          <NativeSelect
            label="Validation target"
            description={
              known.length > 0
                ? "New examples must fit this target's input and output schemas."
                : 'Add targets to tracegrade.config.ts to check examples against their schemas.'
            }
            data={[{ value: '', label: 'None' }, ...new Set([...known, target].filter(Boolean))]}
            value={target}
            onChange={(event) => setTarget(event.target.value)}
          />
        )}
        <Textarea
          label="Description"
          rows={2}
          value={description}
          onChange={(event) => setDescription(event.target.value)}
        />
      </Form>
    </Dialog>
  );
}

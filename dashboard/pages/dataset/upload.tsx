import { Button, Checkbox, FileInput, Stack } from '@mantine/core';
import { IconFileUpload } from '@tabler/icons-react';
import { type ReactNode, useState } from 'react';
import type { Dataset } from '../../../model/api/datasets.ts';
import { Dialog, Form } from '../../components/form.tsx';
import { Callout } from '../../components/marks.tsx';
import { api } from '../../lib/api.ts';
import { useChange } from '../../lib/changes.ts';
import { counted } from '../../lib/format.ts';
import { describeChange } from './versions.tsx';

export function Upload({ dataset: { name, size }, close }: { dataset: Dataset; close: () => void }): ReactNode {
  const [file, setFile] = useState<File | null>(null);
  const [replace, setReplace] = useState(false);
  const upload = useChange('datasets', (body: File) =>
    api.uploadDataset({ params: { name }, query: { filename: body.name, replace }, body }),
  );
  return (
    <Dialog title="Upload a file" close={close}>
      {upload.data ? (
        <Stack gap="sm" role="status">
          <Callout tone="good">
            {describeChange(upload.data)}. <b>{name}</b> now has {counted(upload.data.size, 'example')}.
          </Callout>
          <Button ml="auto" onClick={close} autoFocus>
            Done
          </Button>
        </Stack>
      ) : (
        <Form verb="Upload" submit={() => file && upload.mutate(file)} cancel={close} state={upload} disabled={!file}>
          <FileInput
            label="File"
            description="JSON, JSON lines, CSV or Parquet, with rows from Genkit, Vertex AI, Gemini, OpenAI or a plain table. All rows are added, or none."
            placeholder="Choose a file"
            leftSection={<IconFileUpload size={16} />}
            leftSectionPointerEvents="none"
            value={file}
            onChange={setFile}
          />
          {size > 0 && (
            <Checkbox
              label={`Replace the ${counted(size, 'example')} that it has now`}
              description="Earlier versions keep them."
              checked={replace}
              onChange={(event) => setReplace(event.target.checked)}
            />
          )}
        </Form>
      )}
    </Dialog>
  );
}

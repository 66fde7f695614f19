import { Button, Menu } from '@mantine/core';
import { IconDownload } from '@tabler/icons-react';
import { type ReactNode, useState } from 'react';

const FORMATS = {
  cases: 'Cases (JSON lines)',
  csv: 'CSV',
  parquet: 'Parquet',
  genkit: 'Genkit',
  vertex: 'Vertex AI',
  gemini: 'Gemini',
  openai: 'OpenAI',
};

type DownloadMenuProps = {
  label: string;
  note: string;
  formats?: Record<string, string>;
  hrefOf: (format: string) => string;
};

/** Links to one download in each format, by default those of a dataset. The browser streams it to disk. */
export function DownloadMenu({ label, note, formats = FORMATS, hrefOf }: DownloadMenuProps): ReactNode {
  // The links are made when the menu opens, since a time range moves.
  const [opened, setOpened] = useState(false);
  return (
    <Menu opened={opened} onChange={setOpened} position="bottom-end">
      <Menu.Target>
        <Button variant="default" leftSection={<IconDownload size={14} />}>
          {label}
        </Button>
      </Menu.Target>
      <Menu.Dropdown>
        <Menu.Label>{note}</Menu.Label>
        {Object.entries(formats).map(([format, name]) => (
          <Menu.Item key={format} component="a" href={opened ? hrefOf(format) : undefined} download>
            {name}
          </Menu.Item>
        ))}
      </Menu.Dropdown>
    </Menu>
  );
}

import { Button, Code, Group, Loader, Stack, Text } from '@mantine/core';
import { IconCheck } from '@tabler/icons-react';
import { Link } from '@tanstack/react-router';
import type { ReactNode } from 'react';
import { IconDisc } from '../../components/marks.tsx';
import { Page, Panel } from '../../components/page.tsx';
import { useStatus } from '../../lib/api.ts';
import { counted } from '../../lib/format.ts';
import { type Search, useUrlState } from '../../lib/url-state.ts';
import classes from './connect.module.css';
import { GuideText } from './guide-text.tsx';
import { GUIDES, type Guide } from './guides.ts';

const ALL = Object.values(GUIDES).flat();

export default function ConnectPage(): ReactNode {
  const [search] = useUrlState();
  const guide = ALL.find(({ id }) => id === search.guide) ?? (ALL[0] as Guide);
  // A guide that starts from a general set-up is shown after it.
  const setUps = ALL.filter(({ id }) => id.startsWith('opentelemetry') && guide.markdown.includes(`](#${id})`));
  return (
    <Page title="Connect your app">
      <Arrival />
      <div className={classes.columns}>
        <Panel>
          <nav aria-label="Guides" className={classes.guides}>
            {Object.entries(GUIDES).map(([group, guides]) => (
              <div key={group}>
                <h2>{group}</h2>
                {guides.map(({ id, title }) => (
                  <Link
                    key={id}
                    to="."
                    search={(old: Search) => ({ ...old, guide: id })}
                    data-current={id === guide.id || undefined}
                  >
                    {title}
                  </Link>
                ))}
              </div>
            ))}
          </nav>
        </Panel>
        <Stack gap={14}>
          {[...setUps, guide].map(({ id, title, markdown }) => (
            <Panel key={id} title={id === guide.id ? title : `First: ${title}`}>
              <GuideText markdown={markdown} />
            </Panel>
          ))}
        </Stack>
      </div>
    </Page>
  );
}

function Arrival(): ReactNode {
  const { traces = 0, backlog = 0 } = useStatus().data ?? {};
  const waiting = backlog > 0 ? 'Spans have arrived, and are being read' : 'Waiting for the first trace';
  return (
    <Panel>
      <Group wrap="nowrap">
        {traces > 0 ? (
          <IconDisc icon={IconCheck} tone="good" size={36} />
        ) : (
          <Loader type="dots" size={36} aria-hidden />
        )}
        <Stack gap={2} flex={1}>
          <Text fw={600} role="status">
            {traces > 0 ? `${counted(traces, 'trace')} received` : waiting}
          </Text>
          <Text size="sm" c="dimmed">
            Set <Code>OTEL_EXPORTER_OTLP_ENDPOINT={location.origin}</Code> for your app. Its traces are scored as they
            arrive, with no field mapping.
          </Text>
          {traces === 0 && (
            <Text size="sm" c="dimmed">
              To look around with an example app first, run <Code>tracegrade demo --port 4319</Code>.
            </Text>
          )}
        </Stack>
        {traces > 0 && (
          <Button component={Link} to="/traces" flex="none">
            See the traces
          </Button>
        )}
      </Group>
    </Panel>
  );
}

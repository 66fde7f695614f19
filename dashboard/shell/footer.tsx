import { ActionIcon, Menu, UnstyledButton, useComputedColorScheme, useMantineColorScheme } from '@mantine/core';
import { IconCheck, IconMoon, IconSun } from '@tabler/icons-react';
import type { ReactNode } from 'react';
import { useStatus } from '../lib/api.ts';
import { counted } from '../lib/format.ts';
import { LOCAL_ZONE, useClock } from '../lib/time.ts';
import { useUrlState } from '../lib/url-state.ts';
import classes from './shell.module.css';

export function ServerStatus(): ReactNode {
  const { data, isError } = useStatus();
  if (!data && !isError) return null;
  const [tone, text] =
    isError || !data
      ? ['bad', 'No connection']
      : [
          'good',
          counted(data.traces, 'trace') + (data.backlog > 0 ? `, ${data.backlog.toLocaleString('en')} to do` : ''),
        ];
  return (
    <div className={classes.status} data-tone={tone} title={text}>
      <span className={classes.wide}>{text}</span>
    </div>
  );
}

export function Preferences(): ReactNode {
  const { setColorScheme } = useMantineColorScheme();
  const other = useComputedColorScheme() === 'dark' ? 'light' : 'dark';
  const { zone, zoneName } = useClock();
  const [, update] = useUrlState();
  return (
    <div className={classes.preferences}>
      <Menu position="top-start">
        <Menu.Target>
          <UnstyledButton className={classes.zone}>
            Times in <bdi>{zoneName}</bdi>
          </UnstyledButton>
        </Menu.Target>
        <Menu.Dropdown>
          {[...new Set([LOCAL_ZONE, 'UTC', zone])].map((name) => (
            <Menu.Item
              key={name}
              rightSection={name === zone && <IconCheck size={14} />}
              onClick={() => update({ tz: name === LOCAL_ZONE ? undefined : name })}
            >
              {name === LOCAL_ZONE ? `${name} (this browser)` : name}
            </Menu.Item>
          ))}
        </Menu.Dropdown>
      </Menu>
      <ActionIcon
        variant="subtle"
        color="gray"
        aria-label={`Switch to the ${other} theme`}
        onClick={() => setColorScheme(other)}
      >
        {other === 'dark' ? <IconMoon size={16} /> : <IconSun size={16} />}
      </ActionIcon>
    </div>
  );
}

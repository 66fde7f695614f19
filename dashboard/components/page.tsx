import { Group, Stack, Text, Title } from '@mantine/core';
import type { ReactNode } from 'react';
import classes from './page.module.css';

type PageProps = {
  title: string;
  /** The link to the page above this one. */
  parent?: ReactNode;
  /** Stands right after the title. */
  badges?: ReactNode;
  actions?: ReactNode;
  /** Keeps the page to the window's height, for a child that scrolls by itself. */
  fill?: boolean;
  children: ReactNode;
};

/** The frame of every page. */
export function Page({ title, parent, badges, actions, fill, children }: PageProps): ReactNode {
  return (
    <Stack gap={14} className={fill ? classes.fill : undefined}>
      <title>{`${title} · tracegrade`}</title>
      <Group justify="space-between" wrap="nowrap" mih={32}>
        <Group gap="xs" wrap="nowrap" miw={0}>
          {parent && <span className={classes.parent}>{parent}</span>}
          <Title order={1} className={classes.title} dir="auto">
            {title}
          </Title>
          {badges}
        </Group>
        <Group gap="xs" wrap="nowrap" flex="none">
          {actions}
        </Group>
      </Group>
      {children}
    </Stack>
  );
}

type PanelProps = {
  title?: string;
  /** A few dimmed words after the title. */
  note?: ReactNode;
  actions?: ReactNode;
  /** For a table or list that runs from edge to edge. */
  flush?: boolean;
  children: ReactNode;
};

export function Panel({ title, note, actions, flush, children }: PanelProps): ReactNode {
  return (
    <section className={classes.panel}>
      {title !== undefined && (
        <header className={classes.header}>
          <h2 dir="auto">{title}</h2>
          <Text component="div" size="xs" c="dimmed" flex={1}>
            {note}
          </Text>
          {actions}
        </header>
      )}
      <div className={flush ? classes.flush : classes.body}>{children}</div>
    </section>
  );
}

type ColumnsProps = { side: ReactNode; stickySide?: boolean; children: ReactNode };

/** A main column of panels, and a narrower one beside it. */
export function Columns({ side, stickySide, children }: ColumnsProps): ReactNode {
  return (
    <div className={classes.columns}>
      <Stack gap={14}>{children}</Stack>
      <Stack gap={14} pos={stickySide ? 'sticky' : undefined} top={14}>
        {side}
      </Stack>
    </div>
  );
}

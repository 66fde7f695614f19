import { Button } from '@mantine/core';
import { IconChevronRight } from '@tabler/icons-react';
import { type ReactNode, useState } from 'react';
import { formatCount } from '../../lib/format.ts';
import classes from './content.module.css';

type DisclosureProps = { summary: ReactNode; open?: boolean; children: ReactNode };

/** Renders its children only while it is open. */
export function Disclosure({ summary, open: startsOpen = false, children }: DisclosureProps): ReactNode {
  const [open, setOpen] = useState(startsOpen);
  return (
    <details className={classes.disclosure} open={open} onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>
        <IconChevronRight size={14} aria-hidden />
        {summary}
      </summary>
      {open && children}
    </details>
  );
}

type SomeProps<Item> = { items: Item[]; first?: number; children: (item: Item, index: number) => ReactNode };

/** The start of a list that may be very long, and a button for more. */
export function Some<Item>({ items, first = 20, children }: SomeProps<Item>): ReactNode {
  const [shown, setShown] = useState(first);
  return (
    <>
      {items.slice(0, shown).map(children)}
      {items.length > shown && (
        <Button variant="default" size="compact-xs" w="fit-content" onClick={() => setShown(shown + 100)}>
          Show more ({formatCount(items.length - shown)} left)
        </Button>
      )}
    </>
  );
}

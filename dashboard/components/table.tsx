import type { ComponentProps, ReactNode } from 'react';
import classes from './table.module.css';

type TableProps = ComponentProps<'div'> & { label: string; tableProps?: ComponentProps<'table'> };

/** A table that scrolls inside its panel. Mark a cell of numbers `data-number`, and a bad row `data-tone="bad"`. */
export function Table({ label, tableProps, children, ...scroller }: TableProps): ReactNode {
  return (
    <div className={classes.scroller} {...scroller}>
      <table className={classes.table} aria-label={label} {...tableProps}>
        {children}
      </table>
    </div>
  );
}

import { Link } from '@tanstack/react-router';
import type { ComponentProps, ReactNode } from 'react';
import type { Search } from '../lib/url-state.ts';
import classes from './table.module.css';

type TableProps = ComponentProps<'div'> & {
  label: string;
  /** Fixed widths. Columns without one share the rest. */
  columns?: (number | string | undefined)[];
  /** For rows with several lines of text. */
  top?: boolean;
  tableProps?: ComponentProps<'table'>;
};

/** A table that scrolls inside its panel. Mark a cell of numbers `data-number`, and a bad row `data-tone="bad"`. */
export function Table({ label, columns, top, tableProps, children, ...scroller }: TableProps): ReactNode {
  return (
    <div className={classes.scroller} {...scroller}>
      <table className={classes.table} aria-label={label} data-fixed={columns && true} data-top={top} {...tableProps}>
        {columns && (
          <colgroup>
            {columns.map((width, i) => (
              <col key={i} style={{ width }} />
            ))}
          </colgroup>
        )}
        {children}
      </table>
    </div>
  );
}

/** Opens a row by changing the page's address. */
export function RowLink({ changes, children }: { changes: Search; children: ReactNode }): ReactNode {
  return (
    <Link to="." search={(old: Search) => ({ ...old, ...changes })} resetScroll={false}>
      {children}
    </Link>
  );
}

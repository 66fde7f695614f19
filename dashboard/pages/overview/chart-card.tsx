import { Link } from '@tanstack/react-router';
import type { ReactNode } from 'react';
import type { Filter } from '../../../model/filter.ts';
import { useScope } from '../../lib/scope.ts';
import classes from './overview.module.css';

type ChartCardProps = {
  title: string;
  hint?: string;
  filter?: Filter;
  aside?: ReactNode;
  headline: ReactNode;
  footnote?: string;
  children: ReactNode;
};

/** A figure and its chart. The title leads to the traces behind it. */
export function ChartCard({
  title,
  hint,
  filter = {},
  aside,
  headline,
  footnote,
  children,
}: ChartCardProps): ReactNode {
  const scope = useScope();
  return (
    <article className={classes.card} aria-label={title}>
      <header>
        <h3 title={hint}>
          <Link to="/traces" search={scope.narrowed(filter)}>
            {title}
          </Link>
        </h3>
        {aside}
      </header>
      <div className={classes.headline}>{headline}</div>
      {children}
      {footnote && <p className={classes.footnote}>{footnote}</p>}
    </article>
  );
}

type CardGridProps = { title: string; note?: string; narrow?: boolean; children: ReactNode };

export function CardGrid({ title, note, narrow, children }: CardGridProps): ReactNode {
  return (
    <section>
      <div className={classes.heading}>
        <h2>{title}</h2>
        {note}
      </div>
      <div className={classes.grid} data-narrow={narrow}>
        {children}
      </div>
    </section>
  );
}

import { Link } from '@tanstack/react-router';
import type { ReactNode } from 'react';
import type { SourcedField, Sources } from '../../../model/reconstruction.ts';
import type { SpanView } from '../../../model/trace-views.ts';
import type { Search } from '../../lib/url-state.ts';
import classes from './trace.module.css';

type SourceLinkProps = { field: SourcedField; source: Sources[SourcedField]; spans: SpanView[] };

/** Leads to the first span that gave a field. The waterfall marks the others. */
export function SourceLink({ field, source, spans }: SourceLinkProps): ReactNode {
  const span = source && spans.find(({ spanId }) => spanId === source.spanIds[0]);
  if (!span) return null;
  const others = source.spanIds.length - 1;
  return (
    <Link
      to="."
      search={(old: Search) => ({ ...old, view: 'spans', span: span.spanId, field })}
      className={classes.source}
      title={source.rule}
    >
      from {span.name}
      {others > 0 && ` and ${others} more`}
    </Link>
  );
}

import { CloseButton } from '@mantine/core';
import type { ReactNode } from 'react';
import { type Search, without } from '../../lib/url-state.ts';
import { describeCondition } from './conditions.ts';
import classes from './filter-bar.module.css';

type ChipsProps = { conditions: [key: string, value: string][]; update: (changes: Search) => void };

/** A filter's conditions, each with a button that removes it. */
export function Chips({ conditions, update }: ChipsProps): ReactNode {
  return conditions.map(([key, value]) => {
    const [subject, demand] = describeCondition(key, value);
    return (
      <span key={key} className={classes.chip}>
        <span>
          <bdi>{subject}</bdi> <b dir="auto">{demand}</b>
        </span>
        <CloseButton
          size="sm"
          c="inherit"
          aria-label={`Remove the filter ${subject} ${demand}`}
          onClick={() => update(without([key]))}
        />
      </span>
    );
  });
}

import { Fragment, type ReactNode } from 'react';

/** A metric's name that may wrap between its words, for a narrow column. */
export function MetricName({ name }: { name: string }): ReactNode {
  return name.split(/(?<=[_:./])/).map((word, i) => (
    <Fragment key={i}>
      {word}
      <wbr />
    </Fragment>
  ));
}

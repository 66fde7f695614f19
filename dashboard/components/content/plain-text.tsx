import { Button } from '@mantine/core';
import { type ReactNode, useMemo, useState } from 'react';
import type { Json } from '../../../model/json.ts';
import { cutText } from '../../../model/text.ts';
import { counted } from '../../lib/format.ts';
import classes from './content.module.css';
import { blocksOf } from './text-limits.ts';

const PREVIEW_LENGTH = 3000;

/** Text exactly as it is. A long one starts cut short, and in full only the part on screen is laid out. */
export function PlainText({ text }: { text: string }): ReactNode {
  const [whole, setWhole] = useState(false);
  const blocks = useMemo(() => (whole ? blocksOf(text) : undefined), [text, whole]);
  return (
    <div className={classes.plain} dir="auto">
      {text.length > PREVIEW_LENGTH && blocks ? (
        // biome-ignore lint/a11y/noNoninteractiveTabindex: a part that scrolls must be reachable by keyboard
        <div className={classes.whole} tabIndex={0}>
          {blocks.map((block, i) => (
            <div key={i}>{block}</div>
          ))}
        </div>
      ) : (
        cutText(text, PREVIEW_LENGTH)
      )}
      {text.length > PREVIEW_LENGTH && (
        <Button variant="default" size="compact-xs" display="block" mt={6} onClick={() => setWhole(!whole)}>
          {whole ? 'Show less' : `Show all ${counted(text.length, 'character')}`}
        </Button>
      )}
    </div>
  );
}

/** A string as it is, and any other value as indented JSON. */
export function JsonView({ value }: { value: Json }): ReactNode {
  const text = useMemo(() => readable(value), [value]);
  return (
    <div className={classes.code}>
      <PlainText text={text} />
    </div>
  );
}

function readable(value: Json): string {
  if (typeof value === 'string') return value;
  const line = JSON.stringify(value);
  return line.length <= 72 ? line : JSON.stringify(value, null, 2);
}

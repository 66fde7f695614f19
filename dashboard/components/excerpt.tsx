import { Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { textOf } from '../../model/content.ts';
import type { EvalCase } from '../../model/eval-case.ts';
import { jsonText } from '../../model/json.ts';
import { cutText } from '../../model/text.ts';

/** The start of a text, for a table's cell. `none` stands in for an empty one. */
export function Excerpt({ text, none, lines = 3 }: { text: string; none: string; lines?: number }): ReactNode {
  return (
    <Text component="span" inherit lineClamp={lines} dir="auto" style={{ overflowWrap: 'anywhere' }}>
      {cutText(text, 600).trim() || (
        <Text component="i" inherit c="dimmed">
          {none}
        </Text>
      )}
    </Text>
  );
}

export function InputExcerpt({ evalCase: { prompt, input } }: { evalCase: EvalCase }): ReactNode {
  return <Excerpt text={textOf(prompt) || (input === undefined ? '' : jsonText(input))} none="No text" />;
}

export function OutputExcerpt({ evalCase: { response, error } }: { evalCase: EvalCase }): ReactNode {
  if (error === undefined) return <Excerpt text={textOf(response)} none="No response text" />;
  return (
    <Text component="span" inherit c="var(--bad)">
      <Excerpt text={`Failed: ${error}`} none="" />
    </Text>
  );
}

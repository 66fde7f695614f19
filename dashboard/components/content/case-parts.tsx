import { Stack, Text } from '@mantine/core';
import { IconFileText } from '@tabler/icons-react';
import { type ReactNode, useMemo } from 'react';
import type { Part } from '../../../model/content.ts';
import type { ContextDocument, EvalCase, IntermediateEvent } from '../../../model/eval-case.ts';
import { type ToolCall, toolCallsOf } from '../../../model/tool-calls.ts';
import { formatScore } from '../../lib/format.ts';
import { Callout, Tag } from '../marks.tsx';
import classes from './content.module.css';
import { Disclosure, Some } from './disclosure.tsx';
import { Absent, Parts } from './message.tsx';
import { JsonView, PlainText } from './plain-text.tsx';
import { ToolUse } from './tool-use.tsx';

export function Context({ evalCase: { context, retrievals = [], unrecorded } }: { evalCase: EvalCase }): ReactNode {
  return (
    <>
      <Some items={retrievals.filter(({ error, documents }) => error !== undefined || documents === 0)}>
        {({ name, error }, i) => (
          <Callout key={i} tone={error === undefined ? 'warn' : 'bad'}>
            <PlainText text={error === undefined ? `${name} found nothing.` : `${name} failed: ${error}`} />
          </Callout>
        )}
      </Some>
      {context.length === 0 && <Absent>{unrecorded?.includes('context') ? 'Not recorded.' : 'No documents.'}</Absent>}
      <Some items={context} first={10}>
        {(document, i) => <Document key={i} document={document} place={i + 1} />}
      </Some>
    </>
  );
}

function Document({
  document: { text, id, score, metadata },
  place,
}: {
  document: ContextDocument;
  place: number;
}): ReactNode {
  return (
    <div className={classes.card}>
      <div className={classes.cardTitle}>
        <IconFileText size={14} aria-hidden />
        <b>{id ?? `Document ${place}`}</b>
        {score !== undefined && <Tag title="The retriever's own score">{formatScore(score)}</Tag>}
      </div>
      <PlainText text={text} />
      {metadata !== undefined && (
        <Disclosure summary="Metadata">
          <JsonView value={metadata} />
        </Disclosure>
      )}
    </div>
  );
}

type Step = { author: string; part: Part } | { call: ToolCall };

/** What happened between prompt and response, with each tool's result beside its call. */
export function Events({ events }: { events: IntermediateEvent[] }): ReactNode {
  const steps = useMemo(() => stepsOf(events), [events]);
  return (
    <Some items={steps}>
      {(step, i) =>
        'call' in step ? (
          <ToolUse key={i} {...step.call} note={step.call.result ? undefined : 'no result recorded'} />
        ) : (
          <Stack key={i} gap={0}>
            <Text size="xs" c="dimmed" truncate>
              {step.author}
            </Text>
            <Parts parts={[step.part]} />
          </Stack>
        )
      }
    </Some>
  );
}

function stepsOf(events: IntermediateEvent[]): Step[] {
  const calls = toolCallsOf(events);
  const paired = new Set(calls.map(({ result }) => result));
  let next = 0;
  return events.flatMap(({ author, content }) =>
    content.parts.flatMap((part): Step[] => {
      if ('function_call' in part) return [{ call: calls[next++] as ToolCall }];
      return 'function_response' in part && paired.has(part.function_response) ? [] : [{ author, part }];
    }),
  );
}

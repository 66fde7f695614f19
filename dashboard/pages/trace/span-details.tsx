import { Stack, Text } from '@mantine/core';
import { Link } from '@tanstack/react-router';
import type { ReactNode } from 'react';
import type { TraceDetail } from '../../../model/api/traces.ts';
import { type Json, type JsonObject, parseJson } from '../../../model/json.ts';
import type { SpanView } from '../../../model/trace-views.ts';
import { Disclosure, Some } from '../../components/content/disclosure.tsx';
import { JsonView, PlainText } from '../../components/content/plain-text.tsx';
import { Callout, Tag } from '../../components/marks.tsx';
import { Panel } from '../../components/page.tsx';
import { counted, formatDuration } from '../../lib/format.ts';
import { useClock } from '../../lib/time.ts';
import { FactList } from './facts.tsx';
import classes from './trace.module.css';

export function SpanDetails({ span, trace }: { span: SpanView; trace: TraceDetail }): ReactNode {
  const clock = useClock();
  const gave = Object.entries(trace.sources).filter(([, source]) => source.spanIds.includes(span.spanId));
  const known = new Set(trace.spans.map(({ spanId }) => spanId));
  // A log record of no known span is shown with every span, so that it can be found.
  const logs = trace.logs.filter(({ spanId }) => spanId === span.spanId || !known.has(spanId ?? ''));
  const events = [
    ...span.events,
    ...logs.map(({ eventName, timeMs, attributes, body }) => ({
      name: eventName || 'Log record',
      timeMs,
      attributes: { ...attributes, body },
    })),
  ];
  return (
    <Panel title={span.name || 'Unnamed span'} actions={<Tag>{span.step}</Tag>}>
      <Stack gap="sm">
        {span.status === 'error' && (
          <Callout tone="bad">
            <PlainText text={span.statusMessage || 'This span ended with an error.'} />
          </Callout>
        )}
        {span.droppedAttributes > 0 && (
          <Callout tone="warn">The sender dropped {counted(span.droppedAttributes, 'attribute')} of this span.</Callout>
        )}
        <FactList
          facts={[
            ['Started', clock.moment(span.startMs)],
            ['Duration', formatDuration(span.durationMs)],
            ['Gave', gave.map(([field]) => field).join(', ')],
            ['Recorded by', `${span.scope.name} ${span.scope.version}`.trim()],
            ['Span id', <code key="id">{span.spanId}</code>],
          ]}
        />
        <Disclosure summary={counted(Object.keys(span.attributes).length, 'attribute')} open>
          <Attributes attributes={span.attributes} />
        </Disclosure>
        <Some items={events}>
          {({ name, timeMs, attributes }, i) => (
            <Disclosure key={i} summary={`${name}, at ${formatDuration(Math.max(0, timeMs - span.startMs))}`}>
              <Attributes attributes={attributes} />
            </Disclosure>
          )}
        </Some>
        <Some items={span.links}>
          {({ traceId, spanId }, i) => (
            <Text key={i} size="xs">
              <Link to="/traces/$traceId" params={{ traceId }} search={{ span: spanId }}>
                Linked span {spanId}
              </Link>
            </Text>
          )}
        </Some>
        <Disclosure summary="Resource">
          <Attributes attributes={span.resource} />
        </Disclosure>
      </Stack>
    </Panel>
  );
}

function Attributes({ attributes }: { attributes: JsonObject }): ReactNode {
  return (
    <Stack gap={8} mt={4}>
      <Some items={Object.entries(attributes)} first={60}>
        {([key, value]) => (
          <div key={key}>
            <div className={classes.key}>{key}</div>
            <JsonView value={unpacked(value)} />
          </div>
        )}
      </Some>
    </Stack>
  );
}

/** Many attributes hold JSON in a string, which reads better indented. */
function unpacked(value: Json): Json {
  return typeof value === 'string' && /^[[{]/.test(value) ? (parseJson(value) ?? value) : value;
}

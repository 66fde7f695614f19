import { Stack } from '@mantine/core';
import { IconBook2, IconHistory, IconRoute, IconTargetArrow } from '@tabler/icons-react';
import { memo, type ReactNode } from 'react';
import type { EvalCase } from '../../../model/eval-case.ts';
import type { SourcedField } from '../../../model/reconstruction.ts';
import { counted } from '../../lib/format.ts';
import { Callout } from '../marks.tsx';
import { Context, Events } from './case-parts.tsx';
import { Disclosure, Some } from './disclosure.tsx';
import { Absent, Message, Parts, SPEAKERS, Turn } from './message.tsx';
import { JsonView, PlainText } from './plain-text.tsx';

type CaseViewProps = { evalCase: EvalCase; sourceOf?: (field: SourcedField) => ReactNode };

const NOT_RECORDED = <Absent>Not recorded.</Absent>;

/** A case in the order in which it happened. `sourceOf` gives what stands beside a field's name. */
export const CaseView = memo(function CaseView({ evalCase, sourceOf }: CaseViewProps): ReactNode {
  const { system_instruction: system, conversation_history: history, intermediate_events: events } = evalCase;
  const { prompt, response, context, reference, tools = [], retrievals = [], unrecorded = [], error } = evalCase;
  return (
    <Stack gap={18}>
      {system && (
        <Turn {...SPEAKERS.system} label="System instruction" aside={sourceOf?.('system_instruction')}>
          <Disclosure summary="Show the instruction">
            <Parts parts={system.parts} />
          </Disclosure>
        </Turn>
      )}
      {(history.length > 0 || unrecorded.includes('conversation_history')) && (
        <Turn label="History" icon={IconHistory} tone="neutral" aside={sourceOf?.('conversation_history')}>
          {history.length === 0 ? (
            NOT_RECORDED
          ) : (
            <Disclosure summary={counted(history.length, 'earlier message')} open={history.length <= 2}>
              <Stack gap="sm" mt="xs">
                <Some items={history}>{(content, i) => <Message key={i} content={content} />}</Some>
              </Stack>
            </Disclosure>
          )}
        </Turn>
      )}
      <Turn {...SPEAKERS.user} label="Prompt" aside={sourceOf?.('prompt')}>
        {prompt ? <Parts parts={prompt.parts} /> : NOT_RECORDED}
      </Turn>
      {(context.length > 0 || retrievals.length > 0 || unrecorded.includes('context')) && (
        <Turn label="Context" icon={IconBook2} tone="neutral" aside={sourceOf?.('context')}>
          <Context evalCase={evalCase} />
        </Turn>
      )}
      {events.length > 0 && (
        <Turn label="Steps" icon={IconRoute} tone="neutral" aside={sourceOf?.('intermediate_events')}>
          <Events events={events} />
        </Turn>
      )}
      <Turn {...SPEAKERS.model} label="Response" aside={sourceOf?.('response')}>
        {response && <Parts parts={response.parts} />}
        {!response && (unrecorded.includes('response') ? NOT_RECORDED : <Absent>There was no response.</Absent>)}
        {evalCase.finish_reason === 'length' && (
          <Callout tone="warn">The response was cut off at the token limit.</Callout>
        )}
        {evalCase.finish_reason === 'content_filter' && (
          <Callout tone="warn">A content filter ended the response.</Callout>
        )}
        {error !== undefined && (
          <Callout tone="bad">
            <PlainText text={error} />
          </Callout>
        )}
      </Turn>
      {reference && (
        <Turn label="Reference" icon={IconTargetArrow} tone="good" aside={sourceOf?.('reference')}>
          <Parts parts={reference.parts} />
        </Turn>
      )}
      {tools.length > 0 && (
        <Disclosure summary={`${counted(tools.length, 'tool')} on offer`}>
          {sourceOf?.('tools')}
          <JsonView value={tools} />
        </Disclosure>
      )}
    </Stack>
  );
});

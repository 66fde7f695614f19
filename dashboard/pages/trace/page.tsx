import { Tabs } from '@mantine/core';
import { IconClock, IconMessage, IconTimeline } from '@tabler/icons-react';
import { useQuery } from '@tanstack/react-query';
import { Link, useParams } from '@tanstack/react-router';
import { type ReactNode, useCallback } from 'react';
import type { TraceDetail } from '../../../model/api/traces.ts';
import type { SourcedField } from '../../../model/reconstruction.ts';
import { AddToDataset } from '../../components/add-to-dataset.tsx';
import { CaseView } from '../../components/content/case-view.tsx';
import { Labels } from '../../components/labels.tsx';
import { Callout } from '../../components/marks.tsx';
import { Columns, Page, Panel } from '../../components/page.tsx';
import { Empty, Loaded } from '../../components/states.tsx';
import { TraceTags } from '../../components/trace-tags.tsx';
import { traceQuery } from '../../lib/api.ts';
import { formatCount } from '../../lib/format.ts';
import { useScope } from '../../lib/scope.ts';
import { useUrlState } from '../../lib/url-state.ts';
import { Facts } from './facts.tsx';
import { Scores } from './scores.tsx';
import { SourceLink } from './source-link.tsx';
import { Spans } from './spans.tsx';

export default function TracePage(): ReactNode {
  const { traceId } = useParams({ strict: false });
  const { search } = useScope();
  const query = useQuery({
    ...traceQuery(traceId),
    refetchInterval: ({ state }) => refreshInterval(state.data),
  });
  const back = (
    <Link to="/traces" search={search} activeOptions={{ exact: true }}>
      Traces
    </Link>
  );
  return (
    <Page
      title={query.data?.flow || 'Trace'}
      parent={back}
      badges={query.data && <TraceTags trace={query.data} />}
      actions={
        query.data?.evalCase &&
        query.data.llm && (
          <AddToDataset
            source={{ traceIds: [query.data.traceId] }}
            structured={typeof (query.data.evalCase.output ?? '') !== 'string'}
          />
        )
      }
    >
      <Loaded query={query}>{(trace) => <Trace key={trace.traceId} trace={trace} />}</Loaded>
    </Page>
  );
}

/** Late spans and judges' scores may still come to a young trace. Large ones are not worth fetching again for that. */
function refreshInterval(trace: TraceDetail | undefined): number | false {
  if (!trace) return false;
  if (trace.revision === 0) return 1000;
  const isYoung = Date.now() - trace.startMs - trace.durationMs < 300_000;
  return trace.spans.length < 200 && (isYoung || trace.rules.some(({ state }) => state === 'waiting')) && 3000;
}

function Trace({ trace }: { trace: TraceDetail }): ReactNode {
  const [{ view, span }, update] = useUrlState();
  const { evalCase, sources, spans } = trace;
  const shown = view ?? (span !== undefined || !trace.llm ? 'spans' : 'conversation');
  const sourceOf = useCallback(
    (field: SourcedField) => <SourceLink field={field} source={sources[field]} spans={spans} />,
    [sources, spans],
  );
  return (
    <>
      {trace.failure !== null && <Callout tone="bad">This trace could not be processed: {trace.failure}</Callout>}
      {trace.notices.map(({ code, message }) => (
        <Callout key={code + message} tone="warn">
          {message}
        </Callout>
      ))}
      <Tabs
        value={shown === 'spans' ? shown : 'conversation'}
        onChange={(tab) => update({ view: tab ?? undefined })}
        keepMounted={false}
      >
        <Tabs.List mb={14}>
          <Tabs.Tab value="conversation" leftSection={<IconMessage size={16} />}>
            Conversation
          </Tabs.Tab>
          <Tabs.Tab value="spans" leftSection={<IconTimeline size={16} />}>
            Spans ({formatCount(spans.length)})
          </Tabs.Tab>
        </Tabs.List>
        <Tabs.Panel value="conversation">
          <Columns
            side={
              <>
                <Scores trace={trace} />
                <Labels trace={trace} />
                <Facts trace={trace} />
              </>
            }
          >
            <Panel title="What happened">
              {evalCase ? <CaseView evalCase={evalCase} sourceOf={sourceOf} /> : <NoCase trace={trace} />}
            </Panel>
          </Columns>
        </Tabs.Panel>
        <Tabs.Panel value="spans">
          <Spans trace={trace} />
        </Tabs.Panel>
      </Tabs>
    </>
  );
}

function NoCase({ trace }: { trace: TraceDetail }): ReactNode {
  return trace.revision === 0 ? (
    <Empty
      icon={IconClock}
      title="Waiting for the rest of the trace"
      text="The conversation appears when its spans stop arriving."
    />
  ) : (
    <Empty
      icon={IconMessage}
      title="No conversation could be read"
      text="The Spans tab has all that is stored of this trace."
    />
  );
}

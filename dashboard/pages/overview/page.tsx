import type { ReactNode } from 'react';
import { FilterBar } from '../../components/filter-bar/filter-bar.tsx';
import { TimeRange } from '../../components/filter-bar/time-range.tsx';
import { Page, Panel } from '../../components/page.tsx';
import { Loaded, Loading, NoMatches } from '../../components/states.tsx';
import { UntilFirstTrace } from '../connect/first-visit.tsx';
import { NeedsAttention } from './attention.tsx';
import { Breakdown } from './breakdown.tsx';
import { ScoreCards } from './score-cards.tsx';
import { TrafficCards } from './traffic-cards.tsx';
import { useReleases } from './use-releases.ts';
import { useSeries } from './use-series.ts';

export default function OverviewPage(): ReactNode {
  return (
    <UntilFirstTrace>
      <Overview />
    </UntilFirstTrace>
  );
}

function Overview(): ReactNode {
  const query = useSeries();
  const markers = useReleases();
  return (
    <Page title="Overview" actions={<TimeRange />}>
      <FilterBar />
      <Loaded query={query} loading={<Loading rows={3} height={200} />}>
        {({ series: periods = [], ...total }) =>
          total.traces === 0 ? (
            <Panel>
              <NoMatches
                what="traces"
                text="The overview leaves out evaluation runs and traces with no LLM work. The Traces page lists them too."
              />
            </Panel>
          ) : (
            <>
              <NeedsAttention />
              <ScoreCards metrics={total.metrics} {...{ periods, markers }} />
              <TrafficCards {...{ total, periods, markers }} />
              <Breakdown />
            </>
          )
        }
      </Loaded>
    </Page>
  );
}

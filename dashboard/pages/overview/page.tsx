import type { ReactNode } from 'react';
import { FilterBar } from '../../components/filter-bar/filter-bar.tsx';
import { TimeRange } from '../../components/filter-bar/time-range.tsx';
import { Page, Panel } from '../../components/page.tsx';
import { Loaded, Loading, NoMatches } from '../../components/states.tsx';
import { UntilFirstTrace } from '../connect/first-visit.tsx';
import { Breakdown } from './breakdown.tsx';
import { ScoreCards } from './score-cards.tsx';
import { TrafficCards } from './traffic-cards.tsx';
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
  const markers: never[] = [];
  return (
    <Page title="Overview" actions={<TimeRange />}>
      <FilterBar metrics={[...new Set(query.data?.metrics.map(({ metric }) => metric))]} />
      <Loaded query={query} loading={<Loading rows={3} height={200} />}>
        {({ series: periods = [], ...total }) =>
          total.traces === 0 ? (
            <Panel>
              <NoMatches
                what="traces"
                text="The overview counts only traces with LLM work. The Traces page lists the others too."
              />
            </Panel>
          ) : (
            <>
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

import { Autocomplete, Tabs } from '@mantine/core';
import { IconTag } from '@tabler/icons-react';
import { useQuery } from '@tanstack/react-query';
import { type ReactNode, useState } from 'react';
import { FilterBar } from '../../components/filter-bar/filter-bar.tsx';
import { TimeRange } from '../../components/filter-bar/time-range.tsx';
import { DEFAULT_LABEL } from '../../components/labels.tsx';
import { Page } from '../../components/page.tsx';
import { api, filterValuesQuery } from '../../lib/api.ts';
import { isFeedback } from '../../lib/metrics.ts';
import { useScope } from '../../lib/scope.ts';
import { useUrlState } from '../../lib/url-state.ts';
import { UntilFirstTrace } from '../connect/first-visit.tsx';
import { Agreements } from './agreement.tsx';
import { Queue } from './queue.tsx';

export default function ReviewPage(): ReactNode {
  return (
    <UntilFirstTrace>
      <Review />
    </UntilFirstTrace>
  );
}

function Review(): ReactNode {
  const [{ view, name: chosen }, update] = useUrlState();
  const { search } = useScope();
  const isAgreement = view === 'agreement';
  const used =
    useQuery({ queryKey: ['labels', view], queryFn: () => api.listLabelNames(), staleTime: 0 }).data?.names ?? [];
  const name = chosen || (isAgreement && !used.includes(DEFAULT_LABEL) && used[0]) || DEFAULT_LABEL;
  return (
    <Page title="Review" actions={<TimeRange />}>
      <FilterBar>
        <LabelName key={name} name={name} used={used} choose={(next) => update({ name: next, trace: undefined })} />
      </FilterBar>
      <Tabs
        value={isAgreement ? view : 'queue'}
        onChange={(tab) => update({ view: tab ?? undefined, trace: undefined })}
        keepMounted={false}
      >
        <Tabs.List mb={14}>
          <Tabs.Tab value="queue">Queue</Tabs.Tab>
          <Tabs.Tab value="agreement">Agreement</Tabs.Tab>
        </Tabs.List>
        <Tabs.Panel value="queue">
          <Queue key={JSON.stringify([name, search])} name={name} />
        </Tabs.Panel>
        <Tabs.Panel value="agreement">
          <Agreements name={name} />
        </Tabs.Panel>
      </Tabs>
    </Page>
  );
}

function LabelName({
  name,
  used,
  choose,
}: {
  name: string;
  used: string[];
  choose: (name: string) => void;
}): ReactNode {
  const [typed, setTyped] = useState(name);
  const metrics = useQuery(filterValuesQuery).data?.metrics.filter((metric) => !isFeedback(metric)) ?? [];
  const names = [...new Set([DEFAULT_LABEL, ...used, ...metrics])];
  const commit = (): void => (typed.trim() && typed !== name ? choose(typed.trim()) : setTyped(name));
  return (
    <form action={commit}>
      <Autocomplete
        size="xs"
        w={200}
        aria-label="What to label"
        title="What to label"
        maxLength={100}
        leftSection={<IconTag size={14} />}
        data={names}
        filter={({ options }) => options}
        value={typed}
        onChange={setTyped}
        onOptionSubmit={choose}
        onBlur={commit}
      />
    </form>
  );
}

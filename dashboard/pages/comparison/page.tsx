import { Button } from '@mantine/core';
import { IconArrowsExchange, IconGitCompare } from '@tabler/icons-react';
import { useQuery } from '@tanstack/react-query';
import { Link } from '@tanstack/react-router';
import type { ReactNode } from 'react';
import type { Run } from '../../../model/api/runs.ts';
import type { Comparison } from '../../../model/run.ts';
import { Callout } from '../../components/marks.tsx';
import { Page, Panel } from '../../components/page.tsx';
import { Empty, Loaded } from '../../components/states.tsx';
import { api } from '../../lib/api.ts';
import { isUnderWay, runTitle } from '../../lib/evaluations.ts';
import { counted } from '../../lib/format.ts';
import { useUrlState } from '../../lib/url-state.ts';
import { Cases } from './cases.tsx';
import { Differences } from './differences.tsx';

export default function ComparisonPage(): ReactNode {
  const [search, update] = useUrlState();
  const ids = search.runs?.split(',') ?? [];
  const query = useQuery({
    queryKey: ['runs', 'comparison', ids],
    queryFn: async ({ signal }) => {
      // The runs come first, so that one which shows as finished has all its rows in the comparison.
      const runs = await Promise.all(ids.map((id) => api.getRun({ params: { id }, signal })));
      return { runs, comparison: await api.compareRuns({ query: { runs: ids.join() }, signal }) };
    },
    enabled: ids.length > 1,
    refetchInterval: ({ state }) => Boolean(state.data?.runs.some(isUnderWay)) && 2000,
  });
  const rotate = (): void => update({ runs: [...ids.slice(1), ids[0]].join() });
  return (
    <Page
      title="Comparison"
      parent={
        <Link to="/evaluations" search={{ runs: search.runs }} activeOptions={{ exact: true }}>
          Evaluations
        </Link>
      }
      actions={
        ids.length > 1 && (
          <Button variant="default" leftSection={<IconArrowsExchange size={14} />} onClick={rotate}>
            Change the baseline
          </Button>
        )
      }
    >
      {ids.length < 2 ? (
        <Panel>
          <Empty
            icon={IconGitCompare}
            title="A comparison takes two or more runs"
            text="Tick them in the list of evaluations."
          />
        </Panel>
      ) : (
        <Loaded query={query}>
          {({ runs, comparison }) => (
            <>
              {caveatsOf(runs, comparison).map((caveat) => (
                <Callout key={caveat} tone="warn">
                  {caveat}
                </Callout>
              ))}
              {runs.slice(1).map((run, i) => (
                <Differences key={i} baseline={runs[0] as Run} run={run} comparison={comparison} />
              ))}
              <Cases runs={runs} />
            </>
          )}
        </Loaded>
      )}
    </Page>
  );
}

/** What the differences leave out. */
function caveatsOf(runs: Run[], { pairings }: Comparison): string[] {
  const unfinished = runs.filter(({ status }) => status !== 'finished');
  const caveats = unfinished.map(
    (run) => `“${runTitle(run)}” is ${run.status}, so only its finished rows are compared.`,
  );
  for (const run of runs) for (const warning of run.warnings) caveats.push(`“${runTitle(run)}”: ${warning}`);
  for (const [i, { onlyInBaseline, onlyInRun, differentPrompt, newErrors }] of pairings.entries()) {
    const title = `“${runTitle(runs[i + 1] as Run)}”`;
    const note = ({ count }: { count: number }, text: string): unknown =>
      count > 0 && caveats.push(`Left out: ${counted(count, 'case')} ${text}.`);
    note(newErrors, `that failed in ${title} and not in the baseline`);
    note(onlyInBaseline, `that the baseline has and ${title} lacks`);
    note(onlyInRun, `that ${title} has and the baseline lacks`);
    note(differentPrompt, `whose prompt in ${title} is not the baseline's`);
  }
  return caveats;
}

import { Button, Stack, Text } from '@mantine/core';
import { IconScale } from '@tabler/icons-react';
import { useQuery } from '@tanstack/react-query';
import { Link } from '@tanstack/react-router';
import type { ReactNode } from 'react';
import type { Agreement } from '../../../model/api/feedback.ts';
import { Tag } from '../../components/marks.tsx';
import { Panel } from '../../components/page.tsx';
import { EstimateText } from '../../components/scores/estimate.tsx';
import { Empty, Loaded } from '../../components/states.tsx';
import { Table } from '../../components/table.tsx';
import { api } from '../../lib/api.ts';
import { formatCount, formatPercent } from '../../lib/format.ts';
import { useScope } from '../../lib/scope.ts';
import { useUrlState } from '../../lib/url-state.ts';

export function Agreements({ name }: { name: string }): ReactNode {
  const scope = useScope();
  const [, update] = useUrlState();
  const query = useQuery({
    queryKey: ['agreement', name, scope.search],
    queryFn: ({ signal }) => api.getAgreement({ filter: scope.filter(), query: { labelName: name }, signal }),
    refetchInterval: 10_000,
    staleTime: 0,
  });
  return (
    <Loaded query={query}>
      {({ metrics }) =>
        metrics.length === 0 ? (
          <Panel>
            <Empty
              icon={IconScale}
              title={`No trace here has both a verdict and a label for ${name}`}
              text="Label some traces, and this shows how far each judge and metric agrees with you. It takes about 50 labels to tell much."
            >
              <Button onClick={() => update({ view: undefined })}>Start labelling</Button>
            </Empty>
          </Panel>
        ) : (
          <Stack gap="xs">
            <Panel title={`Verdicts against the labels for ${name}`} flush>
              <Table label="Agreement" columns={[undefined, 200, 190, 64, 64, 104, 116]}>
                <thead>
                  <tr>
                    <th>Judge or metric</th>
                    <th>Agrees</th>
                    <th>Beyond chance (κ)</th>
                    <th data-number>
                      Both
                      <br /> good
                    </th>
                    <th data-number>
                      Both
                      <br /> bad
                    </th>
                    <th data-number>
                      Passed,
                      <br /> labelled bad
                    </th>
                    <th data-number>
                      Not passed,
                      <br /> labelled good
                    </th>
                  </tr>
                </thead>
                <tbody>
                  {metrics
                    .toSorted((a, b) => (b.kappa.mean ?? -1) - (a.kappa.mean ?? -1))
                    .map((row) => (
                      <AgreementRow
                        key={row.metric + row.version}
                        row={row}
                        versioned={metrics.some((other) => other !== row && other.metric === row.metric)}
                      />
                    ))}
                </tbody>
              </Table>
            </Panel>
            <Text size="xs" c="dimmed">
              Cohen's κ is 1 for full agreement, and 0 for what chance would give. Where most answers are good, a judge
              that passes everything agrees often and still has a κ of 0.
            </Text>
          </Stack>
        )
      }
    </Loaded>
  );
}

function AgreementRow({ row, versioned }: { row: Agreement; versioned: boolean }): ReactNode {
  const { metric, version, label, count, agreement, kappa, confusion } = row;
  const scope = useScope();
  const disagreeing = (traces: number, passed: boolean): ReactNode => (
    <td data-number>
      {traces === 0 ? (
        0
      ) : (
        <Link
          to="/traces"
          search={{
            ...scope.search,
            [`score.${metric}.passed`]: String(passed),
            [`feedback.${label}.passed`]: String(!passed),
          }}
        >
          {formatCount(traces)}
        </Link>
      )}
    </td>
  );
  return (
    <tr>
      <Text component="th" scope="row" inherit fw={550}>
        {metric} {versioned && <Tag>{version}</Tag>}
      </Text>
      <td>
        <EstimateText estimate={agreement} count={count} format={formatPercent} />
      </td>
      <td>
        {kappa.mean === null ? (
          <Text inherit c="dimmed">
            needs good and bad cases
          </Text>
        ) : (
          <EstimateText estimate={kappa} count={count} />
        )}
      </td>
      <td data-number>{formatCount(confusion.bothPass)}</td>
      <td data-number>{formatCount(confusion.bothFail)}</td>
      {disagreeing(confusion.onlyJudgePasses, true)}
      {disagreeing(confusion.onlyHumanPasses, false)}
    </tr>
  );
}

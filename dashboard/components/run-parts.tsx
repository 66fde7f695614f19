import { Drawer, Group, Stack, Switch, Text } from '@mantine/core';
import { IconCheck } from '@tabler/icons-react';
import { Link } from '@tanstack/react-router';
import type { ReactNode } from 'react';
import type { Run } from '../../model/api/runs.ts';
import type { RowResult } from '../../model/run.ts';
import type { Score } from '../../model/score.ts';
import { isUnderWay } from '../lib/evaluations.ts';
import { formatCost, formatCount, formatDuration } from '../lib/format.ts';
import { useUrlState } from '../lib/url-state.ts';
import { CaseView } from './content/case-view.tsx';
import { Disclosure } from './content/disclosure.tsx';
import { JsonView } from './content/plain-text.tsx';
import { Tag, type Tone } from './marks.tsx';
import { Panel } from './page.tsx';
import { didNotPass, ScoreBadge } from './scores/score-badge.tsx';
import { ScoreList } from './scores/score-list.tsx';

// A run that finished may have scored badly, so it is not green.
const TONES: Record<Run['status'], Tone> = {
  queued: 'accent',
  running: 'accent',
  finished: 'neutral',
  failed: 'bad',
  cancelled: 'warn',
  interrupted: 'warn',
};

export function RunStatus({ run }: { run: Run }): ReactNode {
  const { status, done, total } = run;
  const progress = isUnderWay(run) && total !== null && ` ${formatCount(done)}/${formatCount(total)}`;
  return (
    <Tag tone={TONES[status]}>
      {status}
      {progress}
    </Tag>
  );
}

export function DatasetLink({ run: { dataset, source } }: { run: Run }): ReactNode {
  if (!dataset) return source ?? 'given rows';
  return (
    <Link to="/datasets/$name" params={{ name: dataset.name }} search={{ at: String(dataset.version) }}>
      {dataset.name} v{dataset.version}
    </Link>
  );
}

export function isBadRow({ evalCase, scores }: RowResult): boolean {
  return evalCase.error !== undefined || scores.some(didNotPass);
}

/** A row's scores, without the skipped ones. What did not pass comes first, and `brief` only counts plain passes. */
export function RowScores({ scores, brief }: { scores: Score[]; brief?: boolean }): ReactNode {
  const perfect = scores.filter((score) => score.status === 'scored' && score.passed && score.value === 1);
  const folded = brief && perfect.length > 2 ? perfect : [];
  return (
    <Group gap={4}>
      {scores
        .filter((score) => score.status !== 'skipped' && !folded.includes(score))
        .sort((a, b) => Number(didNotPass(b)) - Number(didNotPass(a)))
        .map((score) => (
          <ScoreBadge key={score.metric} score={score} named />
        ))}
      {folded.length > 0 && (
        <Tag tone="good" icon={IconCheck} quiet title={folded.map(({ metric }) => metric).join(', ')}>
          {folded.length} {folded.length < scores.length && 'more '}passed
        </Tag>
      )}
    </Group>
  );
}

/** All of one row: the case as its run saw it, and the evidence for each score. */
export function RowDetails({ title, row }: { title: string; row: RowResult }): ReactNode {
  const { evalCase, scores, inference } = row;
  const [traceId] = evalCase.traceIds;
  return (
    <Stack gap={14} miw={0}>
      <Panel
        title={title}
        note={
          inference &&
          `${formatDuration(inference.durationMs)} · ${inference.costUsd === null ? 'price unknown' : formatCost(inference.costUsd)}`
        }
        actions={
          traceId && (
            <Text size="sm" flex="none">
              <Link to="/traces/$traceId" params={{ traceId }}>
                Open the trace
              </Link>
            </Text>
          )
        }
      >
        <Stack gap="sm">
          <CaseView evalCase={evalCase} />
          {evalCase.input !== undefined && (
            <Disclosure summary="The input as given">
              <JsonView value={evalCase.input} />
            </Disclosure>
          )}
        </Stack>
      </Panel>
      <Panel title="Scores" flush>
        <ScoreList
          scores={scores}
          none={evalCase.error === undefined ? 'No scores.' : 'A row that failed is not scored.'}
        />
      </Panel>
    </Stack>
  );
}

/** Narrows a table's rows by setting `name` to `true` in the page's address. */
export function RowFilter({ name, label }: { name: string; label: string }): ReactNode {
  const [search, update] = useUrlState();
  return (
    <Switch
      size="xs"
      label={label}
      checked={search[name] === 'true'}
      onChange={(event) => update({ [name]: event.target.checked ? 'true' : undefined })}
    />
  );
}

type SheetProps = { title: string; close: () => void; size?: string; children: ReactNode };

/** Details of a table's row, over the page. */
export function Sheet({ title, close, size = '720px', children }: SheetProps): ReactNode {
  return (
    <Drawer
      opened
      onClose={close}
      position="right"
      size={size}
      title={<b>{title}</b>}
      closeButtonProps={{ 'aria-label': 'Close' }}
    >
      {children}
    </Drawer>
  );
}

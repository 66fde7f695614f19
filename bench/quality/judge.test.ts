import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { createModels } from '../../evaluator/judge/models.ts';
import { JUDGED_METRICS } from '../../evaluator/metrics/judged/built-in.ts';
import { judging } from '../../testing/judging.ts';
import { benchJudge } from './judge.ts';

vi.spyOn(console, 'table').mockReturnValue();
vi.spyOn(console, 'log').mockReturnValue();

test('every judged metric has planted answers, and a judge that passes everything orders none', async () => {
  const { models } = await judging();
  const { planted } = await benchJudge([], models);
  expect(new Set(planted.map(({ metric }) => metric))).toEqual(new Set(JUDGED_METRICS.map(({ name }) => name)));
  expect(planted.filter(({ good, bad }) => typeof good !== 'number' || typeof bad !== 'number')).toEqual([]);
  expect(planted.filter(({ ordered, metric }) => ordered && !metric.endsWith('similarity'))).toEqual([]);
});

test('agreement is with the majority of the labels, and leaves out failures', async () => {
  const { models } = await judging({}, ({ user }) => {
    const verdict = /Say (\w+)/.exec(user)?.[1];
    return verdict ? { json: { sentence_1: { reason: '', verdict } } } : undefined;
  });
  const rows = [
    'supported yes yes no',
    'supported yes yes yes',
    'unsupported no no yes',
    'unsupported no no no',
    'what no',
  ].map((row) => {
    const [verdict, ...votes] = row.split(' ');
    const responses = votes.map((response) => ({ response }));
    return JSON.stringify({ article: 'Text.', summary_sentences: [{ sentence: `Say ${verdict}`, responses }] });
  });
  const folder = await mkdtemp(join(tmpdir(), 'labels-'));
  onTestFinished(() => rm(folder, { recursive: true }));
  await writeFile(join(folder, 'a.jsonl'), `\uFEFF${rows.join('\r\n')}\r\n`);
  vi.spyOn(console, 'error').mockReturnValue();
  const { labelled } = await benchJudge([join(folder, 'a.jsonl'), '--metrics', 'hallucination'], models);
  expect(labelled).toMatchObject([{ rows: 5, scored: 4, spearman: expect.stringMatching(/^1\.00/) }]);
});

test('without a judge it says how to configure one', async () => {
  await expect(benchJudge([], createModels({}, { env: {} }))).rejects.toThrow('TRACEGRADE_JUDGE');
});

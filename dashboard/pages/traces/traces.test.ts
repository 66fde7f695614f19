import { readFile } from 'node:fs/promises';
import { beforeAll, expect, test } from 'vitest';
import { describeInBrowser, expectAccessible, searchOf } from '../../../testing/browser.ts';
import { serverForSuite } from '../../../testing/server.ts';
import { flowSpans } from '../../../testing/spans.ts';

describeInBrowser('the trace list', (open) => {
  const server = serverForSuite();
  const start = Date.now() - 3_600_000;
  const prompts = (page) => page.locator('tbody a').allInnerTexts();

  beforeAll(async () => {
    const routine = Array.from({ length: 130 }, (_, i) =>
      flowSpans({ prompt: `Question ${i}`, startMs: start - i * 1000 }),
    );
    await server.settle(routine.flat(), { 'service.version': '1.1' });
    await server.settle(flowSpans({ prompt: 'Where is my parcel?', error: true, startMs: start + 1000 }), {
      'service.version': '1.10',
    });
  });

  test('marks bad traces, and never shows a skipped score as a value', async () => {
    const page = await open(`${server.url}/traces`, { viewport: { width: 1024, height: 768 } });
    await page.getByText('131 traces in the statistics').waitFor();
    expect(await page.locator('tr[data-tone=bad]').innerText()).toMatch(
      /Where is my parcel\?.*Run failed.*did not pass/s,
    );
    expect(await page.getByRole('columnheader', { name: 'responded' }).innerText()).toMatch(
      /0\.99\s+0\.95–1\.00\s+n=131/,
    );
    expect(await page.getByRole('columnheader', { name: /tool_ ?success/ }).innerText()).toContain('no scores');
    await expectAccessible(page);
  });

  test('keeps filters and search in the address', async () => {
    const page = await open(`${server.url}/traces`);
    await page.getByRole('button', { name: 'Add filter' }).click();
    await page.getByLabel('Filter by').selectOption('version');
    await page.getByRole('combobox', { name: 'Value' }).click();
    await page.getByRole('option', { name: '1.10' }).click();
    await page.getByRole('button', { name: 'Apply' }).click();
    await expect.poll(() => prompts(page)).toEqual(['Where is my parcel?']);
    await page.reload();
    await expect.poll(() => prompts(page)).toEqual(['Where is my parcel?']);

    await page.getByRole('searchbox').fill('question 129');
    await page.getByText('No traces match these filters').waitFor();
    await page.getByRole('button', { name: 'Remove the filter Version 1.10' }).click();
    await expect.poll(() => prompts(page)).toEqual(['Question 129']);
    expect(searchOf(page)).toEqual({ search: 'question 129' });
    await page.goBack();
    await page.goBack();
    await expect.poll(() => page.getByRole('searchbox').inputValue()).toBe('');
  });

  test('takes a fixed time range in the stated zone', async () => {
    const page = await open(`${server.url}/traces`, { timezoneId: 'Asia/Tokyo' });
    await page.getByText('Times in Asia/Tokyo').waitFor();
    await page.getByRole('button', { name: 'Last 7 days' }).click();
    await page.getByLabel('From', { exact: true }).fill('2020-01-01T09:00');
    await page.getByLabel('To', { exact: true }).fill('2020-01-02T09:00');
    await page.getByRole('button', { name: 'Apply' }).click();
    await page.getByText('No traces in this time range').waitFor();
    expect(searchOf(page)).toEqual({ from: '2020-01-01T00:00:00.000Z', to: '2020-01-02T00:00:00.000Z' });
  });

  test('names a fault in the address', async () => {
    const page = await open(`${server.url}/traces?duration.min=slow`);
    expect(await page.getByRole('alert').innerText()).toContain('duration.min');
  });

  test('scrolls through every page, and opens a trace by keyboard', async () => {
    const page = await open(`${server.url}/traces?version=1.1`);
    await page.getByRole('link', { name: 'Question 0' }).waitFor();
    for (const key of ['j', 'j', 'j', 'k']) await page.keyboard.press(key);
    await page.keyboard.press('Enter');
    await page.getByRole('heading', { name: 'Prompt' }).waitFor();
    await page.getByText('Question 1', { exact: true }).waitFor();
    await page.goBack();
    await page.locator('tbody a').first().hover();
    await expect.poll(() => page.mouse.wheel(0, 5000).then(() => prompts(page))).toContain('Question 129');
  });

  test('adds a selection, one trace with its right answer, and a whole filter to a dataset', async () => {
    const page = await open(`${server.url}/traces?version=1.1`);
    const add = async (fill) => {
      await page.getByRole('button', { name: 'Add to dataset' }).click();
      const dialog = page.getByRole('dialog');
      await dialog.getByRole('combobox', { name: 'Dataset' }).fill('regressions');
      await dialog.getByRole('heading').click();
      await fill?.(dialog);
      await dialog.getByRole('button', { name: /add$/i }).click();
      const told = await dialog.getByRole('note').innerText();
      await dialog.getByRole('button', { name: 'Done' }).click();
      return told;
    };
    for (const row of [0, 2]) await page.getByLabel('Select this trace').nth(row).check();
    expect(await add(() => expectAccessible(page))).toBe('Added 2 examples. regressions now has 2 examples.');
    await page.getByRole('button', { name: '2 selected' }).click();
    expect(await add((dialog) => dialog.getByLabel('At most').fill('5'))).toMatch(/^Added 3 examples/);
    await page.getByRole('link', { name: 'Question 0' }).click();
    await page.getByRole('heading', { name: 'Prompt' }).waitFor();
    expect(await add((dialog) => dialog.getByLabel('The right answer').fill('At ten.'))).toMatch(/^Updated 1 example/);
    const { examples } = await server.client.listExamples({ params: { name: 'regressions' } });
    expect(examples.flatMap(({ input, reference }) => (reference ? [[input, reference]] : []))).toEqual([
      ['Question 0', 'At ten.'],
    ]);
  });

  test('exports the traces that match', async () => {
    const page = await open(`${server.url}/traces?error=true`);
    await page.getByRole('button', { name: 'Export' }).click();
    const [download] = await Promise.all([
      page.waitForEvent('download'),
      page.getByRole('menuitem', { name: 'Cases' }).click(),
    ]);
    expect(JSON.parse(await readFile(await download.path(), 'utf8')).prompt.parts).toEqual([
      { text: 'Where is my parcel?' },
    ]);
  });

  test('shows new traces as they arrive', async () => {
    const page = await open(`${server.url}/traces`);
    await page.getByRole('link', { name: 'Question 0' }).waitFor();
    await server.send(flowSpans({ prompt: 'Just in' }));
    await expect.poll(async () => (await prompts(page))[0]).toBe('Just in');
  });
});

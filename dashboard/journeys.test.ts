import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { INVENTIONS } from '../examples/support-bot/simulation.ts';
import { createClient } from '../model/api/client.ts';
import { describeInBrowser, expectAccessible } from '../testing/browser.ts';
import { startServing } from '../testing/cli.ts';

const NARROW = { viewport: { width: 1024, height: 768 } };
const FILLING_MS = 300_000;

vi.setConfig({ testTimeout: 180_000 });

describeInBrowser('journeys through `tracegrade demo`', (open) => {
  let demo = null;
  let client = null;

  beforeAll(async () => {
    demo = await startServing([], { command: ['demo', '--port', '0'] });
    client = createClient(demo);
    // The runs are the last thing that the demo adds.
    const statuses = async () => (await client.listRuns()).runs.map(({ status }) => status);
    await vi.waitFor(async () => expect(await statuses()).toEqual(['finished', 'finished']), {
      timeout: FILLING_MS,
      interval: 500,
    });
  }, FILLING_MS);
  afterAll(() => demo?.kill());

  const press = (within, name) => within.getByRole('button', { name, exact: true }).click();
  const evaluate = async (page, target) => {
    await page.getByRole('dialog').getByLabel('Target').selectOption(target);
    await page.getByText('What the target itself spends is not included.').waitFor();
    await press(page, 'Run evaluation');
    await page.getByRole('heading', { name: 'Results' }).waitFor();
    await page.getByText('finished', { exact: true }).waitFor({ timeout: 90_000 });
  };

  test("from the overview to the bad release's worst trace, then to a dataset, runs and a comparison", async () => {
    const page = await open(demo.url);
    const problem = page.getByRole('listitem').filter({ hasText: 'context_overlap got worse in 1.5.0' });
    await problem.getByRole('link', { name: 'Worst trace' }).click();
    await page.getByRole('link', { name: '1.5.0', exact: true }).waitFor();
    const shown = await page.getByRole('main').innerText();
    expect(INVENTIONS.some((invention) => shown.includes(invention))).toBe(true);

    await press(page, 'Add to dataset');
    await page.getByRole('combobox', { name: 'Dataset' }).fill('regressions v1.5');
    await page.getByLabel('The right answer').fill('What the handbook says.');
    await press(page, 'Create and add');
    await page.getByRole('link', { name: 'Open the dataset' }).click();
    await page.getByRole('cell', { name: 'What the handbook says.' }).waitFor();
    await page.reload();
    await press(page, 'Evaluate');
    await evaluate(page, 'answerQuestion-1.5.0');
    await press(page, 'Run again');
    await evaluate(page, 'answerQuestion-1.4.0');
    await press(page, 'Compare with');
    await page.getByRole('menuitem', { name: 'answerQuestion-1.5.0 on regressions v1.5' }).click();

    // One case can show no change, whatever its scores.
    expect(await page.getByRole('row', { name: /^rouge_/ }).innerText()).toMatch(/No clear difference.*n=1/s);
    await page.getByRole('table', { name: 'Row by row' }).locator('tbody a').click();
    await expect.poll(() => page.getByRole('dialog').getByRole('link', { name: 'Open the trace' }).count()).toBe(2);
  });

  test('a dataset of three examples by hand, a run of a flow on it, and its extracted context', async () => {
    const page = await open(`${demo.url}/datasets`, { ...NARROW, expected: /status of 400/ });
    await press(page, 'New dataset');
    await page.getByLabel('Name').fill('by hand');
    await page.getByLabel('Validation target').selectOption('answerQuestion-1.4.0');
    await press(page, 'Create');

    const input = page.getByRole('textbox', { name: 'Input' });
    for (const question of ['Can you fix a zip?', 'Do you accept PayPal?', 'Are duties included?']) {
      await press(page, 'Add example');
      expect(JSON.parse(await input.inputValue())).toEqual({ question: '' });
      if (question.includes('zip')) {
        await input.fill('{ "question": 7 }');
        await press(page, 'Add');
        await page.getByRole('alert').getByText('question must be string').waitFor();
        await expectAccessible(page);
      }
      await input.fill(JSON.stringify({ question }));
      await press(page, 'Add');
      await page.getByRole('dialog').waitFor({ state: 'detached' });
    }

    await page.goto(`${demo.url}/evaluate`);
    await press(page, 'Run new evaluation');
    await page.getByRole('dialog').getByLabel('Dataset').selectOption({ label: 'by hand (3 examples)' });
    await page.getByRole('combobox', { name: 'Metrics' }).fill('context_o');
    await page.getByRole('option', { name: 'context_overlap' }).click();
    await page.getByText('Scores 3 rows with context_overlap.').waitFor();
    await page.getByLabel('Name').focus();
    await expectAccessible(page);
    await evaluate(page, 'answerQuestion-1.4.0');

    const context = page.getByRole('table', { name: 'Results' }).locator('tbody td:nth-child(4)');
    await expect
      .poll(() => context.allInnerTexts())
      .toEqual(
        [/^Our workshop repairs zips/, /^We accept credit cards/, /^We ship to Canada/].map((start) =>
          expect.stringMatching(start),
        ),
      );
    await expectAccessible(page);
    await page.getByRole('link', { name: 'Can you fix a zip?' }).click();
    await page.reload();
    await page.getByRole('dialog').getByText('repairs', { exact: true }).waitFor();
    await expectAccessible(page);
  });

  test("the demo's two runs differ clearly, its alert has fired, and its labels say that they are scripted", async () => {
    const page = await open(`${demo.url}/evaluations`, NARROW);
    await page.getByRole('checkbox', { name: 'Compare Release 1.5.0' }).click();
    await page.getByRole('checkbox', { name: 'Compare Release 1.4.0' }).click();
    await expectAccessible(page);
    await press(page, 'Compare');
    await expect.poll(() => page.getByRole('row', { name: /^rouge_/ }).innerText()).toMatch(/Worse\s+-0\.\d+.*n=\d+/s);
    await expectAccessible(page);

    await page.goto(`${demo.url}/rules?view=alerts`);
    await page.getByRole('table', { name: 'Incidents' }).getByText('1.5.0').waitFor();
    await expectAccessible(page);

    await page.goto(`${demo.url}/review?view=agreement`);
    await page.getByRole('heading', { name: 'scripted_quality' }).waitFor();
    const { metrics } = await client.getStats();
    expect(metrics.map(({ metric }) => metric)).toEqual(
      expect.arrayContaining(['no_wild_promise', 'feedback:scripted_helpful']),
    );
    expect(demo.output.stderr).not.toContain('could not be filled');
  });
});

import { beforeAll, expect, test } from 'vitest';
import { describeInBrowser, expectAccessible } from '../../../testing/browser.ts';
import { judgeForSuite } from '../../../testing/online.ts';
import { serverForSuite } from '../../../testing/server.ts';
import { flowSpans } from '../../../testing/spans.ts';

describeInBrowser('rules and alerts', (open) => {
  const judge = judgeForSuite();
  const server = serverForSuite(() => ({ config: { judge: judge.config } }));
  const press = (page, name) => page.getByRole('button', { name, exact: true }).click();
  const options = { viewport: { width: 1024, height: 768 } };

  beforeAll(() =>
    server.settle(
      Array.from({ length: 30 }, (_, i) =>
        flowSpans({ prompt: `Question ${i}`, documents: ['We open at nine.'] }),
      ).flat(),
    ),
  );

  test('the starter rule is priced, tried and created', async () => {
    const page = await open(`${server.url}/rules`, options);
    const { starter } = await server.client.listRules();
    await press(page, 'See what the starter rule would cost');
    await page.getByText(/^about \$/).waitFor();
    expect(judge.server.calls).toEqual([]);
    await press(page, 'Try it');
    await expect.poll(() => page.getByRole('link', { name: /^Question/ }).count()).toBe(3);
    await expectAccessible(page);

    await page.getByRole('group', { name: 'Traces' }).getByRole('button', { name: 'Add filter' }).click();
    await page.getByRole('combobox', { name: 'Value' }).fill('chat');
    await page.keyboard.press('Enter');
    await page.getByRole('button', { name: 'Remove the filter Flow chat' }).waitFor();
    await press(page, 'Create the rule');
    await page.getByText(/ of 1,000 calls/).waitFor();
    expect((await server.client.listRules()).rules).toMatchObject([{ ...starter, filter: { flow: 'chat' } }]);
  });

  test('a backfill shows its progress and is cancelled, and a paused rule says why', async () => {
    await server.client.createRule({ body: { name: 'all/safe?', metrics: ['safety'] } });
    judge.respond = () => 'silence';
    const page = await open(`${server.url}/rules`, options);
    const card = page.locator('section', { hasText: 'all/safe?' });
    await press(card, 'Backfill');
    await press(page, 'Start');
    await page.getByText(/Backfill: \d+ of 30 traces/).waitFor();
    await expectAccessible(page);
    await press(page, 'Cancel the backfill');
    await page.getByText('was cancelled').waitFor();
    await press(card, 'Pause');
    await page.getByText('It was paused by request.').waitFor();
    await press(card, 'Edit');
    await page.getByRole('heading', { name: 'all/safe?', level: 1 }).waitFor();
    await press(page, 'Save');
    await card.getByText('paused', { exact: true }).waitFor();
  });

  test('an alert is created, fires, and keeps its settings through an edit', async () => {
    const page = await open(`${server.url}/rules?view=alerts`, options);
    await press(page, 'New alert');
    await page.getByLabel('Name').fill('slow');
    await page.getByRole('combobox', { name: 'Metric' }).fill('latency_p95_ms');
    await page.getByLabel('Fires when it').selectOption('above');
    await page.getByLabel('Threshold').fill('0.5');
    await page.getByLabel('Watch separately').selectOption('flow');
    await expectAccessible(page);
    await press(page, 'Create');
    await page.getByText('latency_p95_ms is above 0.5 over 1 h, for any one flow').waitFor();
    const { alerts } = await server.client.listAlerts();
    await server.send(Array.from({ length: 100 }, () => flowSpans({ flow: 'other' })).flat());
    await page.getByText('still open').first().waitFor();

    await press(page, 'Edit the alert slow');
    await press(page, 'Save');
    await page.getByRole('dialog').waitFor({ state: 'detached' });
    expect((await server.client.listAlerts()).alerts).toEqual(alerts);
  });
});

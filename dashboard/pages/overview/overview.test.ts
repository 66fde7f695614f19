import { beforeAll, expect, test } from 'vitest';
import { describeInBrowser, expectAccessible, searchOf } from '../../../testing/browser.ts';
import { serverForSuite } from '../../../testing/server.ts';
import { flowSpans } from '../../../testing/spans.ts';

const HOUR = 3_600_000;
const GROUNDED = 'The shop opens at nine every weekday morning.';
const INVENTED = 'Platinum members enjoy complimentary helicopter transfers anywhere.';

describeInBrowser('the overview', (open) => {
  const server = serverForSuite();
  const hourAgo = (hours) => Math.floor(Date.now() / HOUR - hours) * HOUR;
  const [good, bad] = [hourAgo(20), hourAgo(3)];

  // Two hours of a good release, a long silence, and two hours of a release that invents half of its answers.
  beforeAll(async () => {
    const traffic = (start, responseOf) =>
      Array.from({ length: 80 }, (_, i) =>
        flowSpans({ documents: [GROUNDED], response: responseOf(i), startMs: start + i * 90_000 }),
      ).flat();
    await server.settle(
      traffic(good, () => GROUNDED),
      { 'service.name': 'shop', 'service.version': '1.0' },
    );
    await server.settle(
      traffic(bad, (i) => (i % 2 ? GROUNDED : INVENTED)),
      { 'service.name': 'shop', 'service.version': '1.1' },
    );
  });

  test('gives each mean its interval and sample size, and leaves an empty period as a gap', async () => {
    const page = await open(`${server.url}/?range=24h&by=version`, { viewport: { width: 1024, height: 768 } });
    const card = page.getByRole('article', { name: 'context_overlap' });
    expect(await card.innerText()).toMatch(/0\.75\s+0\.68–0\.81 n=160/);
    const line = await card.locator('.recharts-line-curve').getAttribute('d');
    expect(line.match(/M/g)).toHaveLength(2);
    expect(await page.getByText(/^Skipped on every trace/).innerText()).toContain('tool_success');
    expect(await page.getByRole('row', { name: /^1\.1/ }).innerText()).toMatch(/0\.50\s+0\.39–0\.61\s+n=80/);
    await expectAccessible(page);
  });

  test('points at the bad release, and leads to its worst trace', async () => {
    const page = await open(server.url);
    const problem = page.getByRole('listitem').filter({ hasText: 'context_overlap got worse in 1.1' });
    expect(await problem.innerText()).toMatch(/100%.*n=80.*50%.*n=80/s);
    await page.getByRole('article', { name: 'context_overlap' }).getByText('1.1', { exact: true }).waitFor();
    await problem.getByRole('link', { name: 'Worst trace' }).click();
    await page.getByText(INVENTED, { exact: true }).waitFor();
    await page.getByRole('link', { name: '1.1', exact: true }).waitFor();
    await page.getByRole('main').getByRole('link', { name: 'Traces' }).click();
    await page.getByText('40 traces').waitFor();
  });

  test('leads from a point to its traces, by mouse and by keyboard', async () => {
    const [from, to] = [bad, bad + 2 * HOUR].map((ms) => new Date(ms).toISOString());
    const page = await open(`${server.url}/?${new URLSearchParams({ from, to })}`);
    const card = page.getByRole('article', { name: 'Traces' });
    await card.locator('.recharts-bar-rectangle').first().hover();
    await card.getByText('4 traces').waitFor();
    await page.mouse.down().then(() => page.mouse.up());
    await page.getByText('4 traces in the statistics').waitFor();
    expect(searchOf(page)).toMatchObject({ from, to: new Date(bad + 300_000).toISOString() });

    await page.goBack();
    await page.mouse.move(0, 0);
    await card.getByRole('application').press('ArrowRight');
    await card.getByText('3 traces').waitFor();
    await page.keyboard.press('Enter');
    await page.getByText('3 traces in the statistics').waitFor();
  });
});

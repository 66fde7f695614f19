import { expect, test } from 'vitest';
import { describeInBrowser, expectAccessible } from '../../../testing/browser.ts';
import { serverForSuite } from '../../../testing/server.ts';
import { flowSpans } from '../../../testing/spans.ts';

describeInBrowser('sessions', (open) => {
  const server = serverForSuite();

  test('are listed, and read as a conversation from its first turn', async () => {
    const sessionId = 'web/7 100%?#é';
    const turns = Array.from({ length: 30 }, (_, i) =>
      flowSpans({
        prompt: `Question ${i}`,
        error: i === 29,
        startMs: Date.now() - 100_000 + i * 1000,
        attributes: { 'session.id': sessionId },
      }),
    );
    await server.settle(turns.flat());
    const page = await open(`${server.url}/sessions`, { viewport: { width: 1024, height: 768 } });
    expect(await page.locator('tr[data-tone=bad]').innerText()).toMatch(/Question 29.*1 failed\s+30/s);
    await expectAccessible(page);

    await page.getByRole('link', { name: sessionId }).click();
    await page.getByRole('button', { name: 'Show earlier turns' }).click();
    await expect
      .poll(() => page.getByText(/^Question \d+$/).allInnerTexts())
      .toEqual(turns.map((_, i) => `Question ${i}`));
    await expectAccessible(page);
    await page.reload();
    await page.getByRole('link', { name: 'Open the trace' }).last().click();
    await page.getByText('The model is overloaded.').first().waitFor();
  });
});

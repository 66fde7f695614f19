import { expect, test } from 'vitest';
import { describeInBrowser, expectAccessible } from '../../../testing/browser.ts';
import { serverForSuite } from '../../../testing/server.ts';
import { flowSpans } from '../../../testing/spans.ts';

const GROUNDED = 'The shop opens at nine every weekday morning.';
const INVENTED = 'Platinum members enjoy complimentary helicopter transfers anywhere.';

describeInBrowser('review', (open) => {
  const server = serverForSuite();

  test('labels by keyboard with no verdict in sight, and then shows the agreement', async () => {
    await server.settle(
      [GROUNDED, GROUNDED, INVENTED].flatMap((response) => flowSpans({ documents: [GROUNDED], response })),
    );
    const { traceIds } = await server.client.getReviewQueue({ query: { labelName: 'quality' } });
    const page = await open(`${server.url}/review`, { viewport: { width: 1024, height: 768 } });
    const at = async (place, ...keys) => {
      await page.getByText(`${place} of 3`).waitFor();
      await page.getByText('When do you open?').waitFor();
      expect(await page.getByRole('main').innerText()).not.toContain('context_overlap');
      for (const key of keys) await page.keyboard.press(key);
    };
    await at(1);
    await expectAccessible(page);
    await at(1, 'c', 'b', 'a', 'd', 'Enter', 'b');
    await at(2, 'k');
    await page.getByText('Your label: bad').waitFor();
    await at(1, 'g');
    await at(2, 'g');
    await at(3, 'g');
    await page.getByRole('button', { name: 'See the agreement' }).click();
    expect((await server.trace(traceIds[0])).feedback).toMatchObject([
      { name: 'quality', value: true, comment: 'bad' },
    ]);

    const row = page.getByRole('row', { name: /^context_overlap/ });
    expect(await row.innerText()).toMatch(/66\.7%.*n=3.*\s2\s+0\s+0\s+1$/s);
    await expectAccessible(page);
    await server.idle();
    await row.getByRole('link', { name: '1' }).click();
    await page.getByText(INVENTED).waitFor();
    expect(await page.getByText(GROUNDED).count()).toBe(0);
  });
});

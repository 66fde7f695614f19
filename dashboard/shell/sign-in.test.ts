import { expect, test } from 'vitest';
import { createClient } from '../../model/api/client.ts';
import { makeKey } from '../../testing/access.ts';
import { describeInBrowser, expectAccessible } from '../../testing/browser.ts';
import { serverForSuite } from '../../testing/server.ts';

describeInBrowser('signing in', (open) => {
  const server = serverForSuite();
  const signIn = async (page, key) => {
    await page.getByLabel('Key').fill(key);
    await page.keyboard.press('Enter');
  };
  const expected = /status of 40[13]/;

  test('keeps the address, says what a key may not do, and ends on request', async () => {
    const [ingest, read] = [await makeKey(server, 'ingest'), await makeKey(server, 'read', 'wall screen')];
    const page = await open(`${server.url}/datasets`, { expected });
    await signIn(page, ingest.key);
    await page.getByRole('alert').getByText('has the role ingest').waitFor();
    await expectAccessible(page);

    await signIn(page, ` ${read.key} `);
    await page.getByRole('button', { name: 'New dataset' }).click({ force: true });
    expect(await page.getByRole('tooltip').innerText()).toBe(
      'This needs a key with the role review. Your key “wall screen” has the role read.',
    );
    expect(await page.getByRole('dialog').count()).toBe(0);
    expect(await page.evaluate(() => JSON.stringify([localStorage, sessionStorage, location.href]))).not.toContain(
      read.key,
    );

    await page.getByRole('button', { name: 'Sign out' }).click();
    await page.getByRole('heading', { name: 'Sign in' }).waitFor();
  });

  test('is asked for again when the key is revoked', async () => {
    const { name, key } = await makeKey(server, 'admin');
    const page = await open(`${server.url}/evaluate`, { expected });
    await signIn(page, key);
    await page.getByText('No evaluations yet').waitFor();
    await createClient(server.owner).revokeKey({ params: { name } });
    await page.getByRole('heading', { name: 'Sign in' }).waitFor();
  });
});

import { text } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import { describeInBrowser, expectAccessible } from '../../../testing/browser.ts';
import { serverForSuite } from '../../../testing/server.ts';

describeInBrowser('a dataset', (open) => {
  const server = serverForSuite();
  const press = (page, name) => page.getByRole('button', { name, exact: true }).click();

  test('is uploaded, edited, read at an earlier version, downloaded and deleted', async () => {
    await server.client.createDataset({ body: { name: 'capitals' } });
    const page = await open(`${server.url}/datasets/capitals`, {
      viewport: { width: 1024, height: 768 },
      expected: /status of 400/,
    });
    const upload = async (name, content) => {
      await page
        .locator('input[type=file]')
        .setInputFiles({ name, mimeType: 'text/plain', buffer: Buffer.from(content) });
      await press(page, 'Upload');
    };
    await press(page, 'Upload a file');
    await upload('broken.jsonl', '{"input":"a"}\n{"input":\n');
    await page.getByRole('alert').getByText('broken.jsonl').waitFor();
    await upload('capitals.csv', 'prompt,reference\n<b>France</b>?,Paris\nPeru?,Cusco\n');
    await page.getByText('2 added').waitFor();
    await press(page, 'Done');
    await page.getByRole('link', { name: '<b>France</b>?' }).waitFor();
    await expectAccessible(page);

    await press(page, 'Edit example 2');
    await page.getByRole('textbox', { name: 'Reference' }).fill('Lima');
    await press(page, 'Save');
    await page.getByRole('cell', { name: 'Lima' }).waitFor();
    await page.getByRole('tab', { name: 'Versions (2)' }).click();
    await page.getByRole('link', { name: 'Version 1' }).click();
    await page.getByRole('cell', { name: 'Cusco' }).waitFor();
    expect(await page.getByRole('button', { name: 'Edit example' }).count()).toBe(0);
    await press(page, 'Download');
    const [download] = await Promise.all([
      page.waitForEvent('download'),
      page.getByRole('menuitem', { name: 'CSV' }).click(),
    ]);
    expect(await text(await download.createReadStream())).toContain('Cusco');

    await press(page, 'Delete this dataset');
    await expectAccessible(page);
    await press(page, 'Delete');
    await page.getByText('No datasets yet').waitFor();
  });

  test('keeps text and JSON apart, and opens an example of a later page from its address', async () => {
    const params = { name: 'numbers' };
    await server.client.createDataset({ body: params });
    const examples = Array.from({ length: 150 }, (_, i) => ({ id: `n/${i}`, input: String(i) }));
    await server.client.addExamples({ params, body: { examples } });
    const page = await open(`${server.url}/datasets/numbers?edit=n/149`);
    const reference = page.getByRole('textbox', { name: 'Reference' });
    await page.getByRole('radiogroup', { name: 'Form of the reference' }).getByText('JSON').click();
    await reference.fill('many');
    await press(page, 'Save');
    await page.getByText('This is not valid JSON').waitFor();
    await reference.fill('149');
    await press(page, 'Save');
    await page.getByRole('dialog').waitFor({ state: 'detached' });
    const stored = await server.client.listExamples({ params, query: { limit: 150 } });
    expect(stored.examples.at(-1)).toMatchObject({ input: '149', reference: 149 });
  });
});

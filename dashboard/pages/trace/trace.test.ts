import { once } from 'node:events';
import { createServer } from 'node:http';
import { expect, onTestFinished, test } from 'vitest';
import { describeInBrowser, expectAccessible, searchOf } from '../../../testing/browser.ts';
import { serverForSuite } from '../../../testing/server.ts';
import { flowSpans, newId } from '../../../testing/spans.ts';

const PIXEL = 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==';

const CONFIG = `
const findings = [{ text: 'It opens at nine.', verdict: 'contradicted', passed: false, reason: 'The handbook says ten.' }];
export default { metrics: [
  { name: 'claims', score: () => ({ value: 0, passed: false, details: { kind: 'claims', findings } }) },
  { name: 'brief', score: () => 1 },
] };`;

describeInBrowser('the trace page', (open) => {
  const server = serverForSuite(() => ({ config: CONFIG }));
  const show = async (spans, options) => {
    await server.settle(spans);
    const page = await open(`${server.url}/traces/${spans[0].traceId}`, options);
    await page.getByRole('heading', { name: 'Response' }).waitFor();
    return page;
  };
  const field = (page, name) => page.locator('section', { has: page.getByRole('heading', { name }) }).last();

  test('explains each score, and leads from a field to its span', async () => {
    const spans = flowSpans({
      documents: ['The shop opens at nine.'],
      response: 'Platinum members get free helicopter rides forever.',
    });
    const page = await show(spans, { viewport: { width: 1024, height: 768 } });
    const scores = await field(page, 'Scores').getByRole('listitem').allInnerTexts();
    expect(scores[0]).toMatch(/context_overlap.*did not pass.*helicopter/s);
    expect(scores.find((text) => text.startsWith('tool_success'))).toMatch(/skipped\s+No tool/);
    await expectAccessible(page);

    await field(page, 'Context').getByRole('link', { name: 'from search' }).click();
    await page.getByText('gen_ai.retrieval.documents').waitFor();
    expect(searchOf(page).span).toBe(spans[0].spanId);
    await page.reload();
    expect(await page.getByRole('treeitem', { selected: true }).innerText()).toContain('search');
    await expectAccessible(page);
  });

  test('renders Markdown, and keeps HTML and script links inert', async () => {
    const markup = '<img src=x onerror="globalThis.ran=1"><script>globalThis.ran=1</script>';
    const response = [
      '**Bold**, [safe](http://127.0.0.1/help), [a](javascript:globalThis.ran=1), [b](JaVaScRiPt&colon;1),',
      '[c](data:text/html,hi), [d](/api/status), [e](//127.0.0.1/), ![f](javascript:1), ![g](/icon.svg)',
      '',
      '| Size | Price |\n|---|---|\n| S | 5 |',
      '',
      markup,
    ].join('\n');
    const page = await show(flowSpans({ flow: markup, prompt: markup, response, documents: [markup] }));
    const shown = field(page, 'Response').locator('> div');
    expect(await shown.locator('strong, td').allInnerTexts()).toEqual(['Bold', 'S', '5']);
    expect(await shown.locator('a').evaluateAll((links) => links.map(({ href, rel }) => [href, rel]))).toEqual([
      ['http://127.0.0.1/help', 'noopener noreferrer nofollow'],
    ]);
    expect(await shown.innerText()).toContain(markup);
    expect(await page.locator('h1').innerText()).toBe(markup);
    expect(await page.locator('main :is(img, script, iframe)').count()).toBe(0);
    expect(await page.evaluate(() => globalThis.ran)).toBeUndefined();
  });

  test('shows inline images at once, and a remote one only on a click', async () => {
    const requests = [];
    const host = createServer((request, response) => {
      requests.push([request.url, request.headers.referer]);
      response.setHeader('content-type', 'image/png').end(Buffer.from(PIXEL, 'base64'));
    }).listen(0, '127.0.0.1');
    onTestFinished(() => host.close().closeAllConnections());
    await once(host, 'listening');
    const large = Buffer.concat([Buffer.from(PIXEL, 'base64'), Buffer.alloc(60_000)]).toString('base64');
    const parts = [{ type: 'blob', modality: 'image', mime_type: 'image/png', content: PIXEL }];
    const page = await show(
      flowSpans({
        attributes: { 'gen_ai.input.messages': JSON.stringify([{ role: 'user', parts }]) },
        response: `![chart](data:image/png;base64,${large}) ![map](http://127.0.0.1:${host.address().port}/map.png)`,
      }),
    );
    const widths = () => page.locator('main img').evaluateAll((images) => images.map((image) => image.naturalWidth));
    await expect.poll(widths).toEqual([1, 1]);
    expect(requests).toEqual([]);
    await page.getByRole('button', { name: 'Load image from 127.0.0.1' }).click();
    await expect.poll(() => requests).toEqual([['/map.png', undefined]]);
  });

  test('sets each paragraph in the direction of its script', async () => {
    const page = await show(flowSpans({ response: 'نفتح في التاسعة.\n\nWe open at nine.' }));
    const sides = await field(page, 'Response')
      .locator('p')
      .evaluateAll((paragraphs) =>
        paragraphs.map((paragraph) => {
          const text = new Range();
          text.selectNodeContents(paragraph);
          return text.getBoundingClientRect().left - paragraph.getBoundingClientRect().left > 100 ? 'right' : 'left';
        }),
      );
    expect(sides).toEqual(['right', 'left']);
  });

  test('starts a 1 MB message cut short, and shows Markdown that is costly to parse as text', async () => {
    const page = await show(
      flowSpans({ prompt: `${'> '.repeat(1000)}deep`, response: `${'lorem [ipsum '.repeat(80_000)}THE END` }),
    );
    expect(await field(page, 'Prompt').innerText()).toContain('> > deep');
    expect((await page.locator('main').textContent()).length).toBeLessThan(20_000);
    await field(page, 'Response').getByRole('button', { name: 'Show all 1.04M characters' }).click();
    await expect
      .poll(() => field(page, 'Response').evaluate((node) => node.textContent.includes('THE END')))
      .toBe(true);
  });

  test('draws only the visible part of 5,000 spans, and reaches the last by keyboard', async () => {
    const spans = flowSpans();
    const { traceId, spanId: parentSpanId, startMs } = spans.at(-1);
    for (let i = 1; i <= 4998; i++)
      spans.push({ traceId, parentSpanId, spanId: newId(8), name: `step ${i}`, startMs: startMs + i });
    const page = await show(spans);
    await page.getByRole('tab', { name: 'Spans (5,000)' }).click();
    await page.getByRole('tree').press('End');
    await page.getByRole('treeitem', { name: 'step 4998', selected: true }).waitFor();
    expect(await page.getByRole('treeitem').count()).toBeLessThan(60);
    await page.getByRole('tree').press('Home');
    await page.getByRole('heading', { name: 'chat', level: 2 }).waitFor();
    await page.getByRole('tree').press('ArrowLeft');
    await expect.poll(() => page.getByRole('treeitem').count()).toBe(1);
  });

  test('labels a trace in place, and takes the label back', async () => {
    const spans = flowSpans();
    const labels = async () => (await server.trace(spans[0].traceId)).feedback;
    const page = await show(spans);
    await page.getByLabel('Comment').fill('It is ten.');
    await page.getByRole('button', { name: 'Bad' }).click();
    await expect
      .poll(labels)
      .toMatchObject([{ name: 'quality', value: false, comment: 'It is ten.', source: 'reviewer' }]);
    await page.getByRole('button', { name: 'Take back the label quality' }).click();
    await expect.poll(labels).toEqual([]);
  });

  test("shows a rule's verdict on each claim, and why another rule gave no score", async () => {
    await server.client.createRule({ body: { name: 'all', filter: { flow: 'judged' }, metrics: ['claims'] } });
    await server.client.createRule({ body: { name: 'billing', filter: { flow: 'billing' }, metrics: ['brief'] } });
    const page = await show(flowSpans({ flow: 'judged' }));
    await expect
      .poll(() => field(page, 'Scores').innerText())
      .toMatch(/1 claim\s+contradicted\s+It opens at nine\.\s+The handbook says ten\./);
    expect(await field(page, 'Not scored').innerText()).toMatch(/brief\s+filtered out\s+Rule “billing”/);
  });

  test('says when there is no such trace or page', async () => {
    const traceId = newId();
    const page = await open(`${server.url}/traces/${traceId}`, { expected: /404/ });
    expect(await page.getByRole('alert').innerText()).toContain(`there is no trace ${traceId}`);
    await page.goto(`${server.url}/nowhere`);
    await page.getByText('There is no page at this address').waitFor();
  });
});

import { expect, test } from 'vitest';
import { describeInBrowser, expectAccessible } from '../../../testing/browser.ts';
import { serverForSuite } from '../../../testing/server.ts';
import { flowSpans } from '../../../testing/spans.ts';

describeInBrowser('a first visit', (open) => {
  const server = serverForSuite();

  test('shows how to connect a framework to this server, and comes alive with the first trace', async () => {
    const page = await open(server.url, { viewport: { width: 1024, height: 768 } });
    await page.getByText('Waiting for the first trace').waitFor();
    await page.getByRole('link', { name: 'Anthropic' }).click();
    await page.getByText('AnthropicInstrumentor().instrument()').waitFor();
    expect(await page.locator('main').innerText()).toContain(`OTLPSpanExporter("${server.url}/v1/traces")`);
    await page.getByRole('link', { name: 'Genkit' }).click();
    await page.getByText(`GENKIT_TELEMETRY_SERVER=${server.url}`).waitFor();
    await page.getByRole('link', { name: 'Python over gRPC' }).waitFor();
    await expectAccessible(page);

    await server.send(flowSpans());
    expect(await page.getByRole('article', { name: 'responded' }).innerText()).toMatch(/1\.00\s+0\.\d+–1\.00 n=1/);
  });
});

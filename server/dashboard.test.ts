import { expect, test } from 'vitest';
import { serverForSuite, startTestServer } from '../testing/server.ts';

const server = serverForSuite();
const get = (path, headers) => fetch(server.url + path, { headers });

test('gives the app for any page, with a fresh nonce and no other host allowed', async () => {
  const nonces = new Set();
  for (const path of ['/', '/index.html', '/traces/0af7', '/sessions/user.42']) {
    const response = await get(path);
    const policy = response.headers.get('content-security-policy');
    expect(policy).toMatch(/^default-src 'none'; script-src 'self';/);
    expect(policy).not.toMatch(/unsafe|http|\*/);
    const [, nonce] = /'nonce-(.+?)'/.exec(policy);
    expect(await response.text()).toContain(`nonce="${nonce}"`);
    nonces.add(nonce);
  }
  expect(nonces.size).toBe(4);
});

test('compresses assets for those who accept it, and lets them be cached', async () => {
  const [script] = /\/assets\/[^"]+\.js/.exec(await (await get('/')).text());
  const [zipped, plain] = await Promise.all(
    ['gzip, br', 'identity'].map((is) => get(script, { 'accept-encoding': is })),
  );
  expect([zipped, plain].map(({ headers }) => headers.get('content-encoding'))).toEqual(['gzip', null]);
  expect(zipped.headers.get('cache-control')).toContain('immutable');
  expect(zipped.headers.get('content-type')).toContain('javascript');
  expect(await zipped.text()).toBe(await plain.text());
});

test.each(['/api', '/api/nothing', '/v1/nothing', '/assets/gone.js', '/assets/..%2f..%2fcli/main.js'])(
  '%s is a JSON 404',
  async (path) => {
    const response = await get(path);
    expect([response.status, (await response.json()).error]).toEqual([404, expect.stringContaining('no route')]);
  },
);

test('frames only a web address, as text and with no scripts', async () => {
  const frame = (src) => get(`/image-frame?${new URLSearchParams({ src })}`);
  const response = await frame('http://127.0.0.1/"><script>');
  expect(await response.text()).toContain('src="http://127.0.0.1/&quot;&gt;&lt;script&gt;"');
  expect(response.headers.get('content-security-policy')).toMatch(/^default-src 'none';.* sandbox;/);
  expect((await frame('javascript:alert(1)')).status).toBe(400);
});

test('is not served without the api role', async () => {
  const collector = await startTestServer({ flags: { roles: 'collector' } });
  const { status } = await fetch(collector.url).finally(collector.stop);
  expect(status).toBe(404);
});

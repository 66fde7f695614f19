import axe from 'axe-core';
import { chromium } from 'playwright-core';
import { afterAll, beforeAll, describe, expect, onTestFinished } from 'vitest';
import { CHROMIUM } from '../bench/harness/chromium.ts';

// Playwright's own flags already turn off the browser's background traffic.
const FLAGS = ['--disable-gpu', '--disable-quic'];

/**
 * A suite in Chromium, skipped if there is none. The dashboard is served from `dist/`, so build first.
 *
 * The suite is given `open(url, options)`, which resolves with a page. The test fails on any console error, uncaught
 * error or breach of the content security policy in that page, except for those that match `options.expected`.
 */
export function describeInBrowser(name, suite) {
  describe.skipIf(!CHROMIUM)(name, () => {
    let browser = null;
    beforeAll(async () => {
      browser = await chromium.launch({ executablePath: CHROMIUM, args: FLAGS });
    });
    afterAll(() => browser?.close());
    suite(async (url, { expected, ...options } = {}) => {
      const page = await browser.newPage({
        viewport: { width: 1440, height: 900 },
        timezoneId: 'UTC',
        reducedMotion: 'reduce',
        ...options,
      });
      const faults = [];
      page.on('console', (message) => message.type() === 'error' && faults.push(message.text()));
      page.on('pageerror', (error) => faults.push(error.message));
      // A breach that the code catches, such as a probe for `eval`, is not logged otherwise.
      await page.addInitScript(() =>
        addEventListener('securitypolicyviolation', (event) => console.error(`CSP: ${event.violatedDirective}`)),
      );
      onTestFinished(async () => {
        const unexpected = faults.filter((fault) => !expected?.test(fault));
        await page.close();
        expect(unexpected).toEqual([]);
      });
      await page.goto(url);
      return page;
    });
  });
}

/** Checks the page as it stands with axe, in both themes, and that it does not scroll sideways. */
export async function expectAccessible(page) {
  await page.getByRole('status', { name: 'Loading' }).first().waitFor({ state: 'detached' });
  await page.evaluate(`globalThis.axe || (() => { ${axe.source} })()`);
  for (const colorScheme of ['dark', 'light']) {
    await page.emulateMedia({ colorScheme });
    await page.locator(`html[data-mantine-color-scheme=${colorScheme}]`).waitFor();
    // A colour that is still fading from the other theme has no contrast worth measuring.
    await page.evaluate(() => {
      for (const animation of document.getAnimations()) if (animation instanceof CSSTransition) animation.finish();
    });
    const { violations } = await page.evaluate(() =>
      globalThis.axe.run({ iframes: false, preload: false, resultTypes: ['violations'] }),
    );
    const serious = violations.filter(({ impact }) => impact === 'serious' || impact === 'critical');
    expect(serious.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${colorScheme} ${id}: ${html}`))).toEqual([]);
  }
  expect(await page.evaluate(() => document.documentElement.scrollWidth - innerWidth)).toBeLessThanOrEqual(0);
}

/** The page's query string as an object. */
export const searchOf = (page) => Object.fromEntries(new URL(page.url()).searchParams);

import { chromium } from 'playwright-core';
import { CHROMIUM } from '../harness/chromium.ts';
import type { Server } from '../harness/server.ts';
import { type Times, timeReads } from './growth.ts';
import type { Subjects } from './stock.ts';

/** Each page of the dashboard, from loading its address until nothing on it is still loading. */
export async function timePages({ url }: Server, subjects: Subjects): Promise<Times['ms']> {
  if (!CHROMIUM) throw new Error('Timing the pages needs Chromium on the path.');
  const paths = {
    overview: '/',
    traces: '/traces',
    'a trace': `/traces/${subjects.traces}`,
    sessions: '/sessions',
    'a session': `/sessions/${subjects.sessions}`,
    review: '/review',
    rules: '/rules',
    'a rule': `/rules/edit/${subjects.rules}`,
    datasets: '/datasets',
    'a dataset': `/datasets/${subjects.datasets}`,
    evaluations: '/evaluations',
    'an evaluation': `/evaluations/${subjects.runs}`,
    'a comparison': `/evaluations/compare?runs=${subjects.pair}`,
    connect: '/connect',
  };
  const browser = await chromium.launch({ executablePath: CHROMIUM, args: ['--disable-gpu'] });
  try {
    const page = await browser.newPage({ viewport: { width: 1440, height: 900 }, bypassCSP: true });
    const open = async (path: string): Promise<void> => {
      await page.goto(url + path);
      await page.waitForFunction(`document.querySelector('h1') && !document.querySelector('[aria-label=Loading]')`);
      if (await page.getByText('could not be loaded').count()) throw new Error(`${path} could not be loaded.`);
    };
    await open(paths.connect);
    const reads = Object.entries(paths).map(([name, path]) => [`page: ${name}`, () => open(path)]);
    return await timeReads(Object.fromEntries(reads));
  } finally {
    await browser.close();
  }
}

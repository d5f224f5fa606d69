import { chromium } from 'playwright-core';
import { findProgram } from '../../services/cli/local/programs';

const OFFLINE = [
  '--disable-gpu',
  '--disable-quic',
  '--no-first-run',
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-sync',
];

/**
 * One Chromium for a file. Gives `open(url)`. A test fails if its page threw, broke its content
 * security policy, missed an asset or asked an origin but its own and `otherOrigin` for anything.
 * Call it before `stackPerTest`. Hooks run in that order, so the pages close while their server still answers.
 */
export function sharedBrowser() {
  let browser;
  let faults = [];
  beforeAll(async () => {
    browser = await chromium.launch({ executablePath: findProgram('chromium'), args: OFFLINE });
  });
  afterEach(async () => {
    const seen = faults;
    await Promise.all(browser.contexts().map((context) => context.close()));
    faults = [];
    expect(seen).toEqual([]);
  });
  afterAll(() => browser.close());

  return async (url, { otherOrigin = url } = {}) => {
    const origins = [url, otherOrigin].map((each) => new URL(each).origin);
    const page = await browser.newPage({ timezoneId: 'Asia/Seoul' });
    page.setDefaultTimeout(45_000);
    page.on('pageerror', (error) => faults.push(error.message));
    page.on('request', (request) => {
      if (!origins.includes(new URL(request.url()).origin)) faults.push(request.url());
    });
    page.on('console', (message) => {
      const fromApi = message.location().url.includes('/v1/');
      if (message.type() === 'error' && !fromApi) faults.push(message.text());
    });
    await page.goto(url);
    return page;
  };
}

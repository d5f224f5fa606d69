import path from 'node:path';
import { Scratch } from '../../services/cli/local/scratch';
import { sharedBrowser } from '../support/browser';
import { Command, ROOT } from '../support/command';

const scratch = new Scratch();
const open = sharedBrowser();
let storefront, url, keylaneUrl;

beforeAll(async () => {
  const start = [process.execPath, path.join(ROOT, 'examples/storefront/start.mjs')];
  const env = { STOREFRONT_PORT: '0', DATABASE_URL: 'a store that must be left alone' };
  storefront = scratch.adopt(new Command(start, { env }));
  [, keylaneUrl, url] = await storefront.untilPrinted(
    /(http\S+)\/console[^]*storefront is at (\S+)/,
  );
});
afterAll(() => scratch.stop());

/** A new tab, which is a new buyer. With SCREENSHOTS set to a folder, `shot` saves a picture there. */
async function buyer() {
  const page = await open(url, { otherOrigin: keylaneUrl });
  const { SCREENSHOTS } = process.env;
  return {
    page,
    click: (name) => page.getByRole('button', { name }).click(),
    sees: (text) => page.getByText(text).filter({ visible: true }).first().waitFor(),
    seesSeat: (name) => page.getByRole('button', { name: `Seat ${name}` }).waitFor(),
    shot: (name) =>
      SCREENSHOTS &&
      page.screenshot({ path: path.join(SCREENSHOTS, `${name}.png`), fullPage: true }),
  };
}

test('in the presale, only the code gets a hold, and a declined card does not lose it', async () => {
  const [ada, bob] = [await buyer(), await buyer()];
  await ada.click('Seat A3, free');
  await ada.click('Seat A4, free');
  await ada.click('Hold A3, A4');
  await ada.sees('The general sale has not begun');
  await ada.shot('presale');
  await ada.page.getByLabel('Presale code').fill('guess');
  await ada.click('Hold A3, A4');
  await ada.sees('That code is not valid');
  await ada.page.getByLabel('Presale code').fill('fan-club');
  await ada.click('Hold A3, A4');
  await ada.sees('Held for you');
  await bob.seesSeat('A3, held');

  await ada.page.getByLabel('Card').selectOption('declined');
  await ada.click('Pay');
  await ada.sees('Your card was declined');
  await ada.page.reload();
  await ada.page.getByLabel('Card').selectOption('good');
  await ada.click('Pay');
  await ada.sees(/A3, A4 · paid as pay_/);
  await bob.seesSeat('A4, sold');
});

test('in the general sale, a group gets the best seats side by side, and can let them go', async () => {
  const [eve, ian] = [await buyer(), await buyer()];
  await eve.click('Open the general sale');
  await eve.sees('98 left');
  await ian.page.getByLabel('How many').selectOption('3');
  await ian.click('Best seats');
  await ian.sees('A7, A8, A9');
  await eve.page.getByLabel('How many').selectOption('4');
  await eve.click('Best seats');
  await eve.sees('B3, B4, B5, B6');
  await eve.seesSeat('A7, held');
  await eve.shot('hold');
  await eve.click('Let them go');
  await ian.seesSeat('B3, free');
});

test('once it is sold out, a buyer watches their place move up to an offer, or is told of a clear', async () => {
  const [joy, kim] = [await buyer(), await buyer()];
  await kim.page.setViewportSize({ width: 375, height: 700 });
  await Promise.all([joy.page.waitForResponse(/sendCrowd/), joy.click('Send in a crowd')]);
  await joy.sees('Sold out');
  await joy.click('Join the waiting list');
  await joy.sees('Number 3');
  await joy.shot('line');
  // Kim's first stream is refused, as it is by an API that has no place for it.
  const headers = { 'Access-Control-Allow-Origin': '*' };
  await kim.page.route('**/v1/watches/*', (route) => route.fulfill({ status: 429, headers }), {
    times: 1,
  });
  await kim.page.reload();
  await kim.click('Join the waiting list');
  await kim.sees('Number 4');
  for (const next of ['Number 2', 'Number 1', 'It is your turn']) {
    await joy.click('Refund a couple');
    await joy.sees(next);
  }
  await joy.click('Pay');
  await joy.sees(/\w\d+, \w\d+ · paid as/);
  await kim.sees('Number 1');
  await kim.click('Clear the list');
  await kim.sees('The waiting list was closed before your turn came');
  await kim.shot('dropped');
});

test('Ctrl-C also stops the Keylane that it started', async () => {
  expect(await storefront.stop()).toBe(0);
  await expect(fetch(keylaneUrl)).rejects.toThrow();
});

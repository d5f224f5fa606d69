import { readFile } from 'node:fs/promises';
import { faultsOfDraw, parseDrawFile } from '../../../../shared/features/shop/waitlist/draw-file';
import { sharedBrowser } from '../../../support/browser';
import { sharedStack } from '../../../support/stack';
import { range, until } from '../../../support/until';
import { ConsolePage } from './page';

const open = sharedBrowser();
const t = sharedStack();

const visit = async (address) =>
  new ConsolePage(await open(`${t.api.url}/console${address}`)).signIn();
const change = (sku, rules) => t.api.run(`/v1/items/${sku}`, rules, {}, 'PATCH');
const buy = (sku, wish) => t.api.run('/v1/purchases', { sku, userId: 'ada', ...wish });
const showsRow = (ui, name) => ui.page.getByRole('img', { name, exact: true }).waitFor();
const LATER = '2999-01-01T00:00:00Z';

test("a raffle shows its seed's hash, then its seed and ranks, and exports a file that verifies", async () => {
  await t.api.run('/v1/items', { sku: 'raffle', stock: 1, opensAt: LATER });
  // One more than a page of the export.
  for (const users of [range(1000), ['<b>"last']]) {
    const jobs = users.map((userId) => ({
      type: 'waitlist.join',
      input: { sku: 'raffle', userId, holdSeconds: 600 },
    }));
    await t.api.accept('/v1/jobs', { jobs }, { prefer: 'wait=30' });
  }
  const [{ seedHash }] = (await t.api.get('/v1/items/raffle/draws')).data;
  const ui = await visit('#/items/raffle');
  await ui.shows('[aria-label=Draw]', new RegExp(`${seedHash}\\s+Seed\\s+Secret until`));
  expect(await ui.button('Export').count()).toBe(0);

  await change('raffle', { opensAt: null });
  const { draw, data } = await t.api.get('/v1/items/raffle/draws/1/entries');
  await ui.shows('[aria-label=Draw]', new RegExp(`${seedHash}\\s+Seed\\s+${draw.seed}`));
  await ui.press('Next page of entrants');
  const { userId, ticket } = data[10];
  await ui.shows('[aria-label=Draw] tbody', new RegExp(`^\\s*11\\s+${userId}\\s+${ticket}`));

  const exported = async () => {
    const [download] = await Promise.all([ui.page.waitForEvent('download'), ui.send()]);
    await ui.tells('Exported 1,001 entrants.');
    expect(download.suggestedFilename()).toBe('raffle-draw-1.json');
    const file = parseDrawFile(JSON.parse(await readFile(await download.path(), 'utf8')));
    expect([file.data.length, faultsOfDraw(file, seedHash)]).toEqual([1001, []]);
    return file.data.flatMap((entrant) => entrant.userId ?? []);
  };
  await ui.page.route(/limit=1000&cursor/, (route) => route.abort(), { times: 1 });
  await ui.press('Export');
  await ui.send();
  await ui.refuses(/^The API cannot be reached\. No file was saved\.\s*$/);
  expect(await exported()).toEqual([]);

  // Each page now seems to take a minute, so the export goes on from a notice.
  await ui.page.evaluate(`{
    const read = fetch, now = performance.now.bind(performance);
    let ahead = 0;
    window.fetch = (url, init) => ((ahead += url.includes('limit=1000') ? 60000 : 0), read(url, init));
    performance.now = () => now() + ahead;
  }`);
  await ui.press('Export');
  await ui.page.getByLabel('Include the user ids').check();
  const progress = ui.page.getByText('Read 1,000 entrants so far.').waitFor();
  expect(await exported()).toHaveLength(1001);
  await progress;

  await change('raffle', { opensAt: LATER });
  await ui.shows('[aria-label=Draw]', 'Secret until');
  await ui.page.getByLabel('Filter by draw').selectOption('Draw 1');
  await ui.shows('[aria-label=Draw]', draw.seed);
  await t.api.accept('/v1/erasures', { userId: data[0].userId });
  await ui.shows('[aria-label=Draw] tbody', new RegExp(`^\\s*1\\s+Erased\\s+${data[0].ticket}`));
});

test('a capacity is set, and the item says what it keeps off sale', async () => {
  const variants = ['floor', 'balcony'].map((name) => ({ name, stock: 5 }));
  await t.api.run('/v1/items', { sku: 'hall', variants });
  await buy('hall', { variant: 'floor', quantity: 3 });
  const ui = await visit('#/items/hall');
  await ui.press('Change the rules');
  await ui.send({ Capacity: '2' });
  await ui.refuses('Capacity cannot be below the 3 units held or sold of hall.');
  await ui.send({ Capacity: '3', 'Waiting list closes': '2999-01-01T09:00' });
  await ui.tells('hall has its new rules.');
  await ui.shows('.heading', 'at capacity');
  await ui.shows('[aria-label=Stock]', /3 of 3 taken\s+Beyond capacity\s+7 units/);
  await ui.shows('[aria-label=Rules]', /Waiting list closes\s+Jan 1, 2999, 09:00:00/);
  await ui.press('Restock hall');
  await ui.page.getByRole('dialog').getByLabel('Variant').selectOption('floor');
  await ui.send({ 'Units to add': '4' });
  await ui.tells('hall (floor) now has 0 available. The capacity keeps 6 more off sale.');
  await ui.shows('[aria-label=Variants] tbody', /floor.*0 of 3\s+6.*balcony.*0 of 0\s+5/s);

  const wish = { variants: ['floor', 'balcony'], quantity: 4, minQuantity: 2, holdSeconds: 600 };
  await t.api.run('/v1/items/hall/waitlist', { userId: 'bob', ...wish });
  await ui.shows('[aria-label="Waiting list"]', /bob\s+Number 1\s+floor or balcony\s+2 to 4/);
  await ui.press('Change the rules');
  await ui.send({ Capacity: '' });
  await ui.tells('hall has its new rules.');
  expect(await t.api.get('/v1/items/hall')).toMatchObject({ capacity: null, held: 4 });
});

test('a presale is set and dropped, and one that lets nobody in says so', async () => {
  await t.api.run('/v1/items', { sku: 'gala', stock: 5, opensAt: '2020-06-01T00:00:00Z' });
  const ui = await visit('#/items/gala');
  await ui.press('Set the presale');
  await ui.send({ 'Coupon code': 'fan-club' });
  await ui.refuses('needs both');
  await ui.send({ 'Presale opens': '2021-01-01T09:00' });
  await ui.refuses('must begin before the item opens');
  await ui.send({ 'Coupon code': '-', 'Presale opens': '2020-01-01T09:00' });
  await ui.refuses(/^Coupon code /);
  await ui.send({ 'Coupon code': 'fan-club' });
  await ui.tells(/No coupon has the code FANCLUB yet.*It has no effect/);
  await ui.shows('.heading', /gala\s+open/);

  await t.api.run('/v1/coupons', { code: 'FANCLUB', quantity: 1 });
  await t.api.run('/v1/coupons/FANCLUB/claims', { userId: 'ada' });
  await change('gala', {
    opensAt: LATER,
    presale: { coupon: 'FANCLUB', opensAt: '2020-01-01T00:00:00Z' },
  });
  await ui.shows('.heading', /gala\s+presale/);
  await ui.press('Set the presale');
  await ui.send({ 'Presale opens': '2021-01-01T09:00' });
  await ui.tells(/Its presale is set for Jan 1, 2021, 09:00:00\.\s*×/);
  await ui.shows('.heading', /gala\s+presale/);
  await ui.shows('[aria-label=Rules]', /Presale\s+From Jan 1, 2021, 09:00:00, with FANCLUB/);
  expect((await buy('gala', { coupon: 'FANCLUB' })).status).toBe('succeeded');

  await ui.press('Set the presale');
  await ui.send({ 'Coupon code': '' });
  await ui.tells('It has no presale now.');
  await ui.shows('.heading', 'not open yet');
});

test('rows are typed, and seats are shown, taken off sale, put back and returned by name', async () => {
  const ui = await visit('#/items');
  await ui.press('New item');
  for (const [rows, fault] of [
    ['A 10', 'must give a first and a last number, such as A 1-10.'],
    ['A 1-4, B 1-4', 'must have one row on each line'],
    ['A 4-1', 'must give the lower number first'],
    ['A 1-4, 4-8', 'has seat 4 of row "A" twice'],
    ['A 1-100001', 'must be a whole number from 1 to'],
  ]) {
    await ui.send({ SKU: 'play', 'Rows of seats': rows });
    await ui.refuses(`Rows of seats ${fault}`);
  }
  await ui.send({ 'Rows of seats': ' A1-4，５ – 8\n\nBox 2 1-2; 101-2: 1-3' });
  await ui.tells('Created play.');
  const { result } = await buy('play', { quantity: 4 });
  await buy('play', { seats: [{ row: 'Box 2', seat: 2 }], holdSeconds: 600 });
  await ui.follow('play');
  await showsRow(ui, 'Row A: free 5–8; sold 1–4');
  await showsRow(ui, 'Row Box 2: free 1; held 2');
  await showsRow(ui, 'Row 101-2: free 1–3');
  expect(await ui.page.locator('.seat-row').first().locator('.block').count()).toBe(2);
  expect(await ui.button(/^Restock|^Record a count/).count()).toBe(0);

  await ui.press('Take off sale');
  for (const [seats, fault] of [
    ['A 3-6', 'Nothing was changed, since these seats are not free: A 3–4.'],
    ['Z 1', 'These are not seats of play: Z 1.'],
    ['A 1-9999999', 'Seats may name at most 1,000 seats at a time.'],
  ]) {
    await ui.send({ Seats: seats });
    await ui.refuses(fault);
  }
  await ui.send({ Seats: 'A 5-7, 7' });
  await ui.tells('Taken off sale: A 5–7. play now has 5 available.');
  await ui.press('Put back on sale');
  await ui.send({ Seats: 'A 7-8' });
  await ui.refuses('these seats are not off sale: A 8.');
  await ui.send({ Seats: 'A7' });
  await ui.tells('Back on sale: A 7.');

  await ui.press(/^Return units/);
  await ui.shows('dialog', 'The buyer has A 1–4.');
  await ui.send({ 'Seats of play': 'A 2' });
  await ui.tells('Back on sale: 1 × play, A 2.');
  await showsRow(ui, 'Row A: free 2, 7–8; sold 1, 3–4; off sale 5–6');
  await ui.search(`…${result.orderId.slice(-8)}`);
  await ui.shows('[aria-label=Lines]', /A 1, 3–4\s+A 2/);
});

test('100,000 seats are drawn a page at a time, and fit on a phone', async () => {
  const rows = range(500).map((n) => ({ name: `R${n}`, seats: 100 }));
  const variants = [
    { name: 'standing', stock: 5 },
    { name: 'north', rows },
  ];
  await t.api.run('/v1/items', { sku: 'arena', variants });
  const ui = await visit('#/items/arena');
  await ui.press('Add a variant');
  await ui.send({ Variant: 'ring', 'Rows of seats': 'Endless 1-50000' });
  await ui.tells('Added arena (ring).');
  await ui.press('Add a variant');
  await ui.send({ Variant: 'more', 'Rows of seats': 'A 1-1' });
  await ui.refuses('the item would have too many seats');
  await ui.press('Close');
  await buy('arena', { variant: 'ring', seats: [{ row: 'Endless', seat: 1500 }] });

  const seatsDrawn = () => ui.page.locator('.seat-map .seat').count();
  await ui.shows('[aria-label=Seats]', /50,000\s+free.*Page 1 of 50/s);
  expect(await seatsDrawn()).toBe(1000);
  await ui.page.getByLabel('Filter by seats').selectOption('ring');
  await ui.shows('[aria-label=Seats]', /49,999\s+free.*1\s+sold/s);
  await ui.press('Next page of seats');
  await showsRow(ui, 'Row Endless: free 1001–1499, 1501–2000; sold 1500');
  await ui.page.setViewportSize({ width: 390, height: 700 });
  expect(await ui.page.evaluate('document.documentElement.scrollWidth')).toBe(390);

  await ui.page.getByLabel('Filter by seats').selectOption('north');
  await ui.page.getByRole('searchbox', { name: 'Row' }).fill('r49');
  await until(async () => (await seatsDrawn()) === 100);
  await showsRow(ui, 'Row R49: free 1–100');
});

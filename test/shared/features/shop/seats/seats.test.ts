import { runOutHold } from '../../../../support/holds';
import { createItem, expectAuditToFind, inMs } from '../../../../support/items';
import { expectCleanAudit } from '../../../../support/promises';
import { sharedStack } from '../../../../support/stack';
import { range, tally, until } from '../../../../support/until';

const t = sharedStack();

/** `A1 B12` as a list of seats. */
const seats = (text) =>
  text.split(' ').map((name) => ({ row: name[0], seat: Number(name.slice(1)) }));
const onOrder = ({ result }, verb, body?) =>
  t.api.run(`/v1/orders/${result.orderId}/${verb}`, body);

async function newHall(rows = { A: 6, B: 6 }, rules = {}) {
  const blocks = Object.entries(rows).map(([name, seats]) => ({ name, seats }));
  const item = await createItem(t.api, { rows: blocks, ...rules });
  const rowA = async () => (await t.api.get(`${item.path}/seats`)).rows[0];
  return { ...item, rowA };
}

test('a crowd gets each seat once, and each winner the seats that they were told', async () => {
  const hall = await newHall({ A: 12, B: 12, C: 12 });
  const wishOf = (n) =>
    n % 2 ? { seats: seats(`B${(n % 12) + 1}`) } : { quantity: 2, together: false };
  const jobs = await Promise.all(range(200).map((n) => hall.buy(n, wishOf(n))));
  const won = jobs.flatMap(({ result }) => result?.lines[0].seats ?? []);
  expect(tally(jobs).failed).toBeUndefined();
  expect(won.length).toBeGreaterThanOrEqual(35);
  const { rows } = await t.api.get(`${hall.path}/seats`);
  const sold = rows.flatMap(({ name, sold }) => sold.map((seat) => `${name}${seat}`));
  expect(won.map(({ row, seat }) => `${row}${seat}`).sort()).toEqual(sold.sort());
});

test('named seats are all taken or none, and a refusal names those at fault', async () => {
  const hall = await newHall();
  await hall.buy('ada', { seats: [{ row: ' A ', seat: 2 }] });
  const taken = { reason: 'seat_taken', seats: seats('A2') };
  expect(await hall.buy('bob', { seats: seats('A1 A2') })).toMatchObject(taken);
  const unknown = { reason: 'unknown_seat', seats: seats('A7 Z1') };
  expect(await hall.buy('bob', { seats: seats('A1 A7 Z1') })).toMatchObject(unknown);
  expect(await hall.rowA()).toMatchObject({ free: [1, 3, 4, 5, 6], sold: [2] });
  const plain = await createItem(t.api, { stock: 5 });
  expect((await plain.buy('bob', { seats: seats('A1') })).reason).toBe('unknown_seat');
});

test('a group that cannot sit side by side is told so, and may sit apart', async () => {
  const hall = await newHall({ A: 2, B: 2 });
  const apart = { reason: 'not_together', available: 4, sideBySide: 2 };
  expect(await hall.buy('ada', { quantity: 3 })).toMatchObject(apart);
  const { result } = await hall.buy('ada', { quantity: 3, together: false });
  expect(result.lines[0].seats).toEqual(seats('A1 A2 B1'));
});

test('lines of one checkout get different seats, and a refused checkout keeps none', async () => {
  const { sku, rowA } = await newHall();
  const lines = [
    { sku, quantity: 2 },
    { sku, seats: seats('A3 A4') },
  ];
  const checkout = (lines) => t.api.run('/v1/checkouts', { userId: 'ada', lines });
  expect((await checkout([...lines, { sku: 'nothing' }])).reason).toBe('unknown_item');
  expect((await rowA()).free).toHaveLength(6);
  expect((await checkout(lines)).result.lines).toEqual([
    { sku, quantity: 4, seats: seats('A1 A2 A3 A4') },
  ]);
});

test('a hold shows on the map, counts against the limit, and passes its seats on when it expires', async () => {
  const hall = await newHall({ A: 2 }, { perUserLimit: 2 });
  const hold = await hall.buy('ada', { quantity: 2, holdSeconds: 600 });
  expect(await hall.rowA()).toMatchObject({ free: [], held: [1, 2] });
  expect((await hall.buy('ada')).reason).toBe('limit_reached');
  await hall.join('bob', { quantity: 2 });
  await runOutHold(t.stack, hold.result.orderId);
  const offer = await until(async () => (await hall.events('waitlist.offered'))[0] ?? false);
  expect(offer.data.seats).toEqual(seats('A1 A2'));
  await onOrder({ result: offer.data }, 'confirm');
  expect(await hall.entry('bob')).toMatchObject({ status: 'confirmed', seats: seats('A1 A2') });
  expect(await hall.rowA()).toMatchObject({ held: [], sold: [1, 2] });
});

test('a family on the list waits for seats side by side, while others take single ones', async () => {
  const hall = await newHall({ A: 4 });
  const orders = [];
  for (const n of [1, 2, 3, 4]) orders.push(await hall.buy(n, { seats: seats(`A${n}`) }));
  await hall.join('family', { quantity: 2, minQuantity: 2 });
  for (const n of [0, 2]) await onOrder(orders[n], 'cancel');
  expect(await hall.entry('family')).toMatchObject({ status: 'waiting', position: 1 });
  expect((await hall.buy('bot')).reason).toBe('sold_out');
  expect((await hall.join('single')).result.seats).toEqual(seats('A3'));
  await onOrder(orders[1], 'cancel');
  expect((await hall.entry('family')).seats).toEqual(seats('A1 A2'));
});

test('single seats are returned by name, and stay off sale unless they are restocked', async () => {
  const { sku, buy, rowA, restock, read } = await newHall({ A: 4 });
  const bought = await buy('ada', { quantity: 4 });
  const giveBack = (...lines) =>
    onOrder(bought, 'returns', { lines: lines.map((l) => ({ sku, ...l })) });
  expect((await giveBack({ quantity: 1 })).reason).toBe('seats_required');
  await giveBack({ seats: seats('A1') }, { seats: seats('A2'), restock: false });
  expect((await giveBack({ seats: seats('A1') })).reason).toBe('unknown_seat');
  expect((await t.api.get(`/v1/orders/${bought.result.orderId}`)).lines).toEqual([
    { sku, quantity: 4, returned: 2, seats: seats('A3 A4'), returnedSeats: seats('A1 A2') },
  ]);
  await buy('bob', { seats: seats('A1') });
  await onOrder(bought, 'cancel');
  expect(await rowA()).toMatchObject({ sold: [1], offSale: [2], free: [3, 4] });
  expect(await read()).toMatchObject({ total: 3, available: 2, seated: true });
  await restock(1, { seats: seats('A2') });
  expect((await rowA()).free).toEqual([2, 3, 4]);
});

test('the count of seats changes only together with the seats', async () => {
  const hall = await newHall({ A: 3 });
  expect((await hall.restock(5)).reason).toBe('seats_required');
  const count = { unsold: 9, countedAt: inMs(0) };
  expect((await t.api.run(`${hall.path}/stock`, count, {}, 'PUT')).reason).toBe('has_seats');
  expect((await hall.restock(-1, { seats: seats('A2') })).result.available).toBe(2);
  expect((await hall.buy('ada', { seats: seats('A2') })).reason).toBe('seat_taken');
  expect((await hall.restock(1, { seats: seats('A1') })).reason).toBe('not_off_sale');
});

test('PostgreSQL refuses a seat sold twice, even if its map says that it is free', async () => {
  const { sku, buy } = await newHall({ A: 2 });
  await buy('ada', { seats: seats('A1') });
  const setMap = (map) =>
    t.stack.sql('update keylane.stock set seat_map = ? where sku = ?', [map, sku]);
  await setMap('..|');
  const failed = { status: 'failed', error: expect.stringContaining('taken_seats_pkey') };
  expect(await buy('bob', { seats: seats('A1') })).toMatchObject(failed);
  await setMap('s.|');
});

test('an item has up to 100,000 seats, and an order up to 1,000', async () => {
  const rows = range(100).map((name) => ({ name, seats: 500 }));
  const item = await createItem(t.api, {
    variants: ['north', 'south'].map((name) => ({ name, rows })),
  });
  const more = { name: 'east', rows: [{ name: 'A', seats: 1 }] };
  expect((await t.api.run(`${item.path}/variants`, more)).reason).toBe('too_many_seats');
  const buy = (quantity) => item.buy('agency', { variant: 'south', quantity, together: false });
  expect([(await buy(1001)).reason, (await buy(1000)).status]).toEqual([
    'too_many_seats',
    'succeeded',
  ]);
  const { rows: south } = await t.api.get(`${item.path}/seats?variant=south`);
  expect(south.map(({ sold }) => sold.length)).toEqual([500, 500, ...Array(98).fill(0)]);
});

const row = { name: 'A', seats: 4 };

test.each([
  ['/v1/items', { rows: [row, row] }, /^rows: has seat 1 of row "A" twice.*"from"/],
  ['/v1/items', { rows: [row], stock: 4 }, /^stock: give either/],
  ['/v1/items', { rows: [row, { name: 'B', seats: 99_997 }] }, /^rows: .*100000 seats/],
  ['/v1/items', { variants: [{ name: 'M' }] }, /^variants.0.stock: give either stock or rows/],
  ['/v1/purchases', { userId: 1, seats: seats('A1 A1') }, /^seats: has a seat twice/],
  [
    '/v1/purchases',
    { userId: 1, seats: seats('A1'), quantity: 2 },
    /^quantity: must be the number/,
  ],
])('%s with %j is refused with its cause', async (path, fields, detail) => {
  const { body } = await t.api.send('POST', path, { sku: 'bad', ...fields });
  expect(body).toMatchObject({ status: 400, detail: expect.stringMatching(detail) });
});

test('the audit is clean after all of that, and finds each kind of damage', async () => {
  await expectCleanAudit(t.stack);
  const { sku, buy } = await newHall({ A: 2 });
  await buy('ada');
  for (const [check, damage] of [
    [
      'each seat is in at most one',
      `update keylane.order_lines set seats = '[{"row":"A","seat":2}]'`,
    ],
    ['each seat is in at most one', 'update keylane.order_lines set quantity = 2'],
    ['seat maps match', `update keylane.stock set seat_map = '.s|'`],
    ['seat maps match', 'update keylane.stock set available = 2, total = 3'],
  ]) {
    await expectAuditToFind(t.stack, check, `${damage} where sku = ?`, [sku]);
  }
});

import { API_KEY } from '../../../../support/caller';
import { createItem, expectAuditToFind, HOUR, inMs, variantsOf } from '../../../../support/items';
import { expectCleanAudit } from '../../../../support/promises';
import { sharedStack } from '../../../../support/stack';
import { range, tally } from '../../../../support/until';

const t = sharedStack();
const newItem = (stock, rules = {}) => createItem(t.api, { variants: variantsOf(stock), ...rules });
const cancel = ({ result }) => t.api.run(`/v1/orders/${result.orderId}/cancel`);
const checkout = (lines) => t.api.run('/v1/checkouts', { userId: 'ada', lines });

describe('a capacity', () => {
  test('holds against a crowd that buys, checks out and joins the list at once', async () => {
    const item = await newItem({ floor: 30, balcony: 30 }, { capacity: 20 });
    const ways = [
      (n) => item.buy(n, { variant: 'floor' }),
      (n) => item.join(n, { variant: 'balcony' }),
      () => checkout(['floor', 'balcony'].map((variant) => ({ sku: item.sku, variant }))),
    ];
    const jobs = await Promise.all(range(90).map((n) => ways[n % 3](n)));
    expect(tally(jobs).failed).toBeUndefined();
    const { held, sold, ...counts } = await item.read();
    expect(held + sold).toBe(20);
    expect(counts).toMatchObject({ total: 20, available: 0, beyondCapacity: 40 });
    expect(counts.variants).toMatchObject([{ available: 0 }, { available: 0 }]);
  });

  test('counts the lines of one checkout together', async () => {
    const { sku } = await newItem({ floor: 5, balcony: 5 }, { capacity: 3 });
    const lines = ['floor', 'balcony'].map((variant) => ({ sku, variant, quantity: 2 }));
    const refused = { reason: 'insufficient_stock', variant: 'balcony', available: 1 };
    expect(await checkout(lines)).toMatchObject(refused);
  });

  test('goes, once freed or raised, to whoever has waited longest in any line', async () => {
    const item = await newItem({ floor: 5, balcony: 5 }, { capacity: 1 });
    const bought = await item.buy('ada', { variant: 'floor' });
    await item.join('bob', { variant: 'balcony' });
    await item.join('eve', { variant: 'floor' });
    await item.join('ian', { variant: 'balcony' });
    await cancel(bought);
    await item.change({ capacity: 2 });
    const offers = await item.events('waitlist.offered');
    expect(offers.map(({ data }) => data.userId)).toEqual(['bob', 'eve']);
    expect(await item.change({ capacity: 1 })).toMatchObject({ reason: 'below_taken', taken: 2 });
    await item.change({ capacity: null });
    expect(await item.read()).toMatchObject({ capacity: null, held: 3, available: 7 });
  });

  test('is not kept for people who wait for a variant that has run out', async () => {
    const item = await newItem({ floor: 5, box: 0 }, { capacity: 2 });
    await item.join('ada', { variant: 'box', quantity: 2 });
    expect((await item.buy('bob', { variant: 'floor', quantity: 2 })).status).toBe('succeeded');
  });

  test('is enforced by PostgreSQL, also between two transactions that each fit', async () => {
    const { sku, buy } = await newItem({ floor: 5, balcony: 5 }, { capacity: 3 });
    await buy('ada', { variant: 'floor' });
    const lowering = t.stack.sql('update keylane.items set capacity = 0 where sku = ?', [sku]);
    await expect(lowering).rejects.toThrow('beyond its capacity');

    const sell = (db, variant, units) =>
      db.raw(
        'update keylane.stock set available = available - ?, sold = sold + ? where sku = ? and variant = ?',
        [units, units, sku, variant],
      );
    const { db } = t.stack.stores;
    const [first, second] = [await db.transaction(), await db.transaction()];
    await sell(first, 'floor', 2);
    await sell(second, 'balcony', 2);
    await first.raw('set constraints all immediate');
    const refusal = expect(second.raw('set constraints all immediate')).rejects.toThrow('capacity');
    await first.commit();
    await refusal;
    await second.rollback();
    await sell(db, 'floor', -2);
  });

  test.each([
    'update keylane.stock set available = 0, sold = 5 where sku = ?',
    'update keylane.stock set capped = false where sku = ?',
  ])('is found broken by the audit after: %s', async (damage) => {
    const { sku } = await newItem({ floor: 5 }, { capacity: 3 });
    await expectAuditToFind(t.stack, 'no item is held or sold beyond', damage, [sku]);
  });
});

describe('variants in order of preference', () => {
  const variants = ['east', 'west'];

  test('give the first that has the whole quantity, and never a sum of two', async () => {
    const item = await newItem({ east: 2, west: 3 });
    const tooMany = await item.buy('ada', { variants, quantity: 4 });
    expect(tooMany).toMatchObject({ reason: 'insufficient_stock', available: 3 });
    const { result } = await item.buy('ada', { variants, quantity: 3 });
    expect(result.lines).toEqual([{ sku: item.sku, variant: 'west', quantity: 3 }]);
    expect((await t.api.get(`/v1/orders/${result.orderId}`)).lines).toEqual(result.lines);
    const unknown = await item.buy('ada', { variants: ['east', 'north'] });
    expect(unknown).toMatchObject({ reason: 'unknown_variant', variant: 'north' });
  });

  test.each([{ variant: 'east' }, { variants: ['east'] }])(
    "leave the east to a checkout's other line, which has %j",
    async (onlyEast) => {
      const { sku } = await newItem({ east: 1, west: 1 });
      const { result } = await checkout([
        { sku, variants },
        { sku, ...onlyEast },
      ]);
      expect(result.lines.map(({ variant }) => variant)).toEqual(['west', 'east']);
    },
  );

  test("keep a stranger from the west's pair while the raffle's entrants wait", async () => {
    const item = await newItem({ east: 1, west: 1 }, { opensAt: inMs(HOUR) });
    for (const userId of range(3)) await item.join(userId, { variants });
    expect(await item.read()).toMatchObject({
      waiting: 3,
      variants: [{ waiting: 3 }, { waiting: 3 }],
    });
    await item.change({ opensAt: null });
    expect(await item.buy('bot', { variant: 'west' })).toMatchObject({
      reason: 'sold_out',
      waiting: 1,
    });
    const { data: ranks } = await t.api.get(`${item.path}/draws/1/entries`);
    const entries = await Promise.all(ranks.map(({ userId }) => item.entry(userId)));
    expect(entries).toMatchObject([{ variant: 'east' }, { variant: 'west' }, { position: 1 }]);
  });

  test.each([
    [{ variant: 'east', variants }, 'variants'],
    [{ variants: [] }, 'variants'],
    [{ variants: ['east', ' east'] }, 'variants'],
    [{ variants, seats: [{ row: 'A', seat: 1 }] }, 'seats'],
  ])('%j is a 400 that names %s', async (fields, field) => {
    const { body } = await t.api.send('POST', '/v1/purchases', { sku: 'a', userId: 1, ...fields });
    expect(body).toMatchObject({ status: 400, field });
  });
});

describe('a presale', () => {
  async function newPresale(opensAt) {
    const code = `FANS${crypto.randomUUID().slice(0, 8).toUpperCase()}`;
    await t.api.run('/v1/coupons', { code, quantity: 9 });
    await t.api.run(`/v1/coupons/${code}/claims`, { userId: 'ada' });
    const presale = { coupon: ` ${code.toLowerCase()}`, opensAt };
    return { code, ...(await createItem(t.api, { stock: 2, opensAt: inMs(2 * HOUR), presale })) };
  }

  test("lets a claim buy once before the opening, ahead of the draw's entrants", async () => {
    const { code: coupon, buy, join } = await newPresale(inMs(-HOUR));
    await join('joy', { quantity: 2 });
    expect(await buy('ada')).toMatchObject({ reason: 'not_open' });
    expect(await buy('bob', { coupon })).toMatchObject({
      reason: 'not_open',
      presale: 'not_claimed',
    });
    const hold = await buy('ada', { coupon, holdSeconds: 60 });
    expect(hold.result.status).toBe('held');
    expect(await buy('ada', { coupon })).toMatchObject({ presale: 'already_redeemed' });
    await cancel(hold);
    expect((await buy('ada', { coupon })).status).toBe('succeeded');
  });

  test('lets nobody in before its own time, with another coupon, or once it is cleared', async () => {
    const [early, other] = [await newPresale(inMs(HOUR)), await newPresale(inMs(-HOUR))];
    const reasons = [
      await early.buy('ada', { coupon: early.code }),
      await other.buy('ada', { coupon: early.code }),
      await other.change({ presale: null }),
      await other.buy('ada', { coupon: other.code }),
    ];
    expect(tally(reasons)).toEqual({ not_open: 3, succeeded: 1 });
  });

  test('is refused for an item that would already be open to everyone', async () => {
    const presale = { coupon: 'FANS', opensAt: inMs(2 * HOUR) };
    const { body } = await t.api.send('POST', '/v1/items', { sku: 'a', stock: 1, presale });
    expect(body).toMatchObject({ status: 400, field: 'presale.opensAt' });
    for (const opensAt of [null, inMs(-HOUR), inMs(HOUR)]) {
      const item = await createItem(t.api, { opensAt });
      expect((await item.change({ presale })).reason).toBe('invalid_window');
      expect((await item.change({ presale, opensAt: inMs(3 * HOUR) })).status).toBe('succeeded');
      // The item can still be opened early, before its presale has begun.
      expect((await item.change({ opensAt: inMs(0) })).status).toBe('succeeded');
    }
  });

  test('outlasts a delay of the opening, and does not come back when the open sale is paused', async () => {
    const { code: coupon, ...item } = await newPresale(inMs(-HOUR));
    await item.change({ opensAt: inMs(3 * HOUR) });
    const hold = await item.buy('ada', { coupon, quantity: 2, holdSeconds: 600 });
    await item.change({ opensAt: null });
    await item.join('bob', { quantity: 2 });
    await item.change({ opensAt: inMs(HOUR) });
    await cancel(hold);
    expect((await item.buy('ada', { coupon })).reason).toBe('not_open');
    expect((await item.read()).presale).toBeNull();
    await item.change({ opensAt: null });
    expect(await item.entry('bob')).toMatchObject({ status: 'offered', offeredQuantity: 2 });

    await item.restock(1);
    await item.change({ opensAt: inMs(HOUR), presale: { coupon, opensAt: inMs(-1) } });
    expect((await item.buy('ada', { coupon })).status).toBe('succeeded');
  });

  test('shows its code only to admins', async () => {
    const { code, path, sku } = await newPresale(inMs(HOUR));
    for (const route of [path, `/v1/items?search=${sku}`, '/v1/events?types=item.*']) {
      const { body } = await t.api.send('GET', route, undefined, {
        authorization: `Bearer ${API_KEY}`,
      });
      expect(JSON.stringify(body)).toContain('"presale":{"opensAt"');
      expect(JSON.stringify(body)).not.toContain(code);
      expect(JSON.stringify(await t.api.get(route))).toContain(code);
    }
  });
});

test('the audit is clean after all of that', () => expectCleanAudit(t.stack));

// A backend that still has a release's client and examples, against this checkout's processes.
import { MailServer, otherThan } from '../support/providers';
import { Stack } from '../support/stack';
import { until } from '../support/until';
import { sql, VERSIONS } from './fixture';
import { succeeded } from './outcomes';
import { serveReleasedClient } from './released-client';

describe.each(VERSIONS)('the client of %s', (version) => {
  const stack = new Stack();
  const mail = new MailServer();
  let client, KeylaneError;

  beforeAll(async () => {
    const released = await serveReleasedClient(
      version,
      stack,
      (await stack.adopt(mail).start()).env,
    );
    KeylaneError = released.KeylaneError;
    client = released.connect();
  });
  afterAll(() => stack.stop());

  test('items and orders', async () => {
    const { items, orders } = client;
    const variants = [{ name: 'M', stock: 2 }];
    expect(await items.create({ sku: 'a/b', variants })).toMatchObject(succeeded({ sku: 'a/b' }));
    const closesAt = new Date(Date.now() + 86_400_000);
    expect(await items.change({ sku: 'a/b', closesAt })).toMatchObject(succeeded());
    const line = { sku: 'a/b', variant: 'M' };
    expect(await items.adjust({ ...line, delta: 1 })).toMatchObject(succeeded({ total: 3 }));

    const hold = await client.purchase({ ...line, userId: 1, quantity: 3, holdSeconds: 600 });
    const { orderId } = hold.result;
    const refusal = { status: 'rejected', reason: 'sold_out', held: 3 };
    expect(await client.purchase({ ...line, userId: 2 })).toMatchObject(refusal);
    const now = (status) => succeeded({ orderId, status });
    expect(await orders.extend({ orderId, holdSeconds: 900 })).toMatchObject(now('held'));
    expect(await orders.confirm({ orderId, metadata: { paid: 1 } })).toMatchObject(
      now('confirmed'),
    );
    expect(await orders.cancel({ orderId })).toMatchObject(now('cancelled'));

    expect(await orders.get(orderId)).toMatchObject({ userId: '1', metadata: { paid: 1 } });
    expect(await orders.list({ sku: 'a/b' })).toMatchObject({ data: [{ id: orderId }] });
    expect(await items.get('a/b')).toMatchObject({
      available: 3,
      closesAt: closesAt.toISOString(),
    });
    expect((await items.list()).data.map(({ sku }) => sku)).toContain('a/b');
  });

  test('carts and checkout', async () => {
    const { carts } = client;
    const userId = 'ada';
    for (const sku of ['cap', 'mug', 'pen']) {
      await client.items.create({ sku, stock: 5 });
      expect(await carts.add({ userId, sku })).toMatchObject({ sku, quantity: 1 });
    }
    await carts.set({ userId, sku: 'mug', quantity: 2 });
    await carts.remove({ userId, sku: 'pen' });
    const lines = [];
    for await (const line of carts.lines.all({ userId, limit: 1 })) lines.push(line);
    expect(lines).toMatchObject([{ sku: 'cap' }, { sku: 'mug', quantity: 2 }]);
    expect(await client.checkout({ userId })).toMatchObject(succeeded({ userId, lines }));

    await carts.add({ userId, sku: 'pen' });
    await carts.clear(userId);
    expect(await carts.lines({ userId })).toMatchObject({ data: [], nextCursor: null });
  });

  test('coupons', async () => {
    const { coupons } = client;
    const claim = { code: 'save-10', userId: 'ada' };
    expect(await coupons.create({ code: 'SAVE10', quantity: 2 })).toMatchObject(succeeded());
    expect(await coupons.claim(claim)).toMatchObject(succeeded({ rank: 1 }));
    expect(await coupons.redeem(claim)).toMatchObject(succeeded({ rank: 1 }));
    expect(await coupons.get('SAVE10')).toMatchObject({ available: 1, redeemed: 1 });
    expect(await coupons.list()).toMatchObject({ data: [{ code: 'SAVE10' }] });
    expect(await coupons.claims({ code: 'SAVE10' })).toMatchObject({ data: [{ userId: 'ada' }] });
  });

  test('verifications, contacts and deliveries', async () => {
    const { verifications, contacts, deliveries } = client;
    const ada = { channel: 'email', to: 'ada@example.com' };
    expect(await contacts.register(ada)).toMatchObject(succeeded(ada));
    expect(await verifications.send(ada)).toMatchObject({ reason: 'already_registered' });
    expect(await contacts.release(ada)).toMatchObject(succeeded(ada));

    mail.refusals.set(ada.to, () => [550, 'No such user']);
    expect(await verifications.send(ada)).toMatchObject(succeeded(ada));
    const failed = await until(
      async () => (await deliveries.list({ status: 'failed' })).data[0] ?? false,
    );
    mail.refusals.clear();
    expect(await deliveries.resend(failed.id)).toMatchObject({ id: failed.id, kind: 'email' });

    const code = await mail.code(ada.to);
    const wrong = await verifications.check({ ...ada, code: otherThan(code) });
    expect(wrong).toMatchObject({ reason: 'wrong_code', attemptsLeft: 4 });
    const { verificationId } = (await verifications.check({ ...ada, code })).result;
    expect(await verifications.consume({ verificationId })).toMatchObject(succeeded(ada));
    expect(await verifications.get(verificationId)).toMatchObject({ status: 'consumed' });
  });

  test('the examples', async () => {
    const [book, deposit, transfer] = ['book-seats', 'deposit', 'transfer'].map(client.operation);
    const booking = { show: 'gala', userId: 1, seats: ['a1'] };
    expect(await book(booking)).toMatchObject(succeeded({ seats: ['A1'] }));
    expect(await book(booking)).toMatchObject({ reason: 'seat_taken', seats: ['A1'] });

    for (const wallet of ['ada', 'bo']) await deposit({ wallet, cents: 50 });
    const pay = (to, cents) => transfer({ from: 'ada', to, cents });
    expect(await pay('nobody', 20)).toMatchObject({ reason: 'unknown_wallet' });
    expect(await pay('bo', 20)).toMatchObject(succeeded({ balance: 30 }));
    expect(await pay('bo', 31)).toMatchObject({ reason: 'insufficient_funds', balance: 30 });
  });

  test('jobs and lanes', async () => {
    const { jobs, lanes } = client;
    const book = client.operation('book-seats');
    // Without its table the job can only stay queued, until an admin fails it.
    await sql(stack.env.DATABASE_URL, 'alter table seat_bookings rename to away');
    const { id } = await book({ show: 'opera', userId: 1, seats: ['B1'] }, { wait: false });
    expect(await jobs.get(id)).toMatchObject({ id, status: 'queued' });
    await jobs.fail(id);
    expect(await jobs.wait(id)).toMatchObject({ id, status: 'failed' });
    await sql(stack.env.DATABASE_URL, 'alter table away rename to seat_bookings');
    expect(await jobs.getMany([id])).toMatchObject([{ id }]);
    expect(await jobs.failed()).toMatchObject({ data: [{ id }] });
    expect(await jobs.resubmit(id)).toMatchObject(succeeded({ seats: ['B1'] }));

    expect(await lanes.pause('checkouts')).toMatchObject({ lanes: ['checkouts'] });
    const paused = (await lanes.list()).data.filter((lane) => lane.paused);
    expect(paused).toMatchObject([{ name: 'checkouts' }]);
    expect((await lanes.resume()).lanes).toContain('checkouts');
    expect(await client.health()).toMatchObject({ status: expect.any(String) });
  });

  test('a bad request is an error that names the field', async () => {
    const error = await client.purchase({ sku: 'cap', userId: 1, quantity: 0 }).catch((it) => it);
    expect(error).toBeInstanceOf(KeylaneError);
    expect(error).toMatchObject({ status: 400, code: 'invalid', field: 'quantity' });
  });
});

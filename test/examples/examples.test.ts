import { readFileSync } from 'node:fs';
import path from 'node:path';
import fc from 'fast-check';
import { API_KEY } from '../support/caller';
import { ROOT } from '../support/command';
import { Stack } from '../support/stack';
import { range, tally } from '../support/until';

const stack = new Stack();
let api;

beforeAll(async () => {
  await stack.open();
  const examples = [path.join(ROOT, 'examples/wallets')];
  for (const example of examples) await stack.sql(readFileSync(`${example}.sql`, 'utf8'));
  const rooms = path.join(ROOT, 'examples/rooms');
  await stack.sql(readFileSync(`${rooms}.sql`, 'utf8'));
  const modules = [...examples, `${rooms}-drizzle`, `${rooms}-kysely`];
  const args = modules.flatMap((example) => ['--operations', `${example}.mjs`]);
  const workers = range(2).map(() => stack.workerProcess({ args }));
  [api] = await Promise.all([stack.apiProcess({ args }), ...workers]);
});
afterAll(() => stack.stop());

const run = (name, input, headers?) => api.run(`/v1/operations/${name}`, input, headers);

describe('wallets', () => {
  const balances = async (...ids) => {
    const rows = await stack.sql('select id, cents::int from wallets where id = any(?)', [ids]);
    return Object.fromEntries(rows.map(({ id, cents }) => [id, cents]));
  };

  test('crossing transfers and deposits come out as if made one by one, in sequence', async () => {
    const wallets = ['a', 'b', 'c', 'd'];
    for (const wallet of wallets) await run('deposit', { wallet, cents: 100 });
    const ends = fc.shuffledSubarray(wallets, { minLength: 1, maxLength: 2 });
    const moves = fc.sample(fc.tuple(ends, fc.integer({ min: 1, max: 400 })), {
      seed: 6,
      numRuns: 150,
    });
    const decided = await Promise.all(
      moves.map(async ([[to, from], cents]) => {
        const job = await (from
          ? run('transfer', { from, to, cents })
          : run('deposit', { wallet: to, cents: 5 }));
        return { job, from, to, cents: from ? cents : 5 };
      }),
    );
    const model = Object.fromEntries(wallets.map((wallet) => [wallet, 100]));
    for (const { job, from, to, cents } of decided.sort(
      (x, y) => x.job.sequence - y.job.sequence,
    )) {
      const short = from && model[from] < cents;
      expect(job.reason ?? job.status).toBe(short ? 'insufficient_funds' : 'succeeded');
      if (short) continue;
      if (from) model[from] -= cents;
      model[to] += cents;
    }
    expect(tally(decided.map(({ job }) => job)).insufficient_funds).toBeGreaterThan(0);
    expect(await balances(...wallets)).toEqual(model);
  });

  test('a transfer to nobody leaves the payer whole', async () => {
    await run('deposit', { wallet: 'payer', cents: 50 });
    const job = await run('transfer', { from: 'payer', to: 'nobody', cents: 20 });
    expect(job).toMatchObject({ reason: 'unknown_wallet', wallet: 'nobody' });
    expect(await balances('payer')).toEqual({ payer: 50 });
  });

  test('copies of one transfer move the money once', async () => {
    for (const wallet of ['x', 'y']) await run('deposit', { wallet, cents: 50 });
    const send = () =>
      run('transfer', { from: 'x', to: 'y', cents: 1 }, { 'idempotency-key': 'rent' });
    const jobs = await Promise.all(range(30).map(send));
    expect(new Set(jobs.map(({ id }) => id)).size).toBe(1);
    expect(await balances('x', 'y')).toEqual({ x: 49, y: 51 });
  });

  test('only an admin key may deposit', async () => {
    const headers = { authorization: `Bearer ${API_KEY}` };
    const reply = await api.send(
      'POST',
      '/v1/operations/deposit',
      { wallet: 'z', cents: 1 },
      headers,
    );
    expect(reply.status).toBe(403);
  });
});

test('rooms are booked once with Drizzle and cancelled with Kysely, with every digit kept', async () => {
  const price = '9007199254740993';
  await stack.sql(`insert into rooms values ('7', ?)`, [price]);
  const book = (guest, offerMicros = price) =>
    run('book-room', { room: 7, guest, night: '2031-05-01', offerMicros });
  expect(await book('ada', '9007199254740992')).toMatchObject({ reason: 'too_low', price });
  const jobs = await Promise.all(range(20).map((guest) => book(guest)));
  expect(tally(jobs)).toEqual({ succeeded: 1, taken: 19 });
  const winner = jobs.findIndex(({ result }) => result);
  expect(jobs[winner].result).toEqual({ night: '2031-05-01T00:00:00.000Z', paid: price });
  const cancel = () => run('cancel-stay', { room: ' 7', guest: `${winner}` });
  expect([await cancel(), await cancel()]).toMatchObject([
    { result: { refund: price } },
    { reason: 'no_stay' },
  ]);
  expect((await book('bo')).status).toBe('succeeded');
});

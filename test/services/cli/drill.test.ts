import { Bookkeeper } from '../../../services/cli/drill/bookkeeper';
import { judgeCalls } from '../../../services/cli/drill/errands';
import { judge } from '../../../services/cli/drill/judge';
import { judgeSlowJobs } from '../../../services/cli/drill/slow-jobs';
import { keylane } from '../../support/command';

test('a short drill finds nothing, and leaves the stores it was told of alone', async () => {
  const decoys = { DATABASE_URL: 'not even a URL', REDIS_URL: 'nor this' };
  const { code, stdout } = await keylane(['drill', '--seed', '7', '--seconds', '15'], decoys);
  expect(stdout).toMatch(/lost +0\nduplicated +0\nreordered +0\noversold +0\nwrong +0/);
  expect(Number(/(\d+) jobs/.exec(stdout)[1])).toBeGreaterThan(9100);
  expect(Number(/(\d+) faults/.exec(stdout)[1])).toBeGreaterThan(3);
  expect(Number(/(\d+) parked/.exec(stdout)[1])).toBeGreaterThan(0);
  expect(stdout).toMatch(
    /[1-9]\d* scheduled, \d+ cancelled, [1-9]\d* slow, [1-9]\d* tasks, [1-9]\d* that made offers/,
  );
  expect(stdout).toMatch(/change to [5-8] lane.*change to [1-3] lane/);
  expect(code).toBe(0);
}, 300_000);

test('the bookkeeper finds an order that it never got, and one whose last change it missed', async () => {
  const order = (id, status) => ({ id, status, lines: [{ sku: 'a', quantity: 1 }] });
  const pages = [
    { data: [order('right', 'held'), order('stale', 'held')], hasMore: true },
    { data: [order('right', 'confirmed')], hasMore: false },
  ];
  const history = { sendUntilAnswered: async () => ({ body: pages.shift() }) };
  const orders = ['right', 'stale', 'unseen'].map((id) => order(id, 'confirmed'));
  expect(await new Bookkeeper().judge(history, undefined, orders)).toEqual([
    expect.stringMatching(/order stale$/),
    expect.stringMatching(/order unseen$/),
  ]);
});

test.each([
  [{ a: 5, b: 15 }, []],
  [{ a: 5, b: 9 }, ['b was called before a had ended']],
  [{ a: 5 }, ['b succeeded without its call']],
  [{ a: 5, b: 15, c: 1 }, ['c was called, and is no job']],
])('the judge of calls %j finds %j', (firstCalls, found) => {
  const jobs = ['a', 'b'].map((id, sequence) => ({
    ...{ id, sequence, type: 'errand.call', key: 'k', status: 'succeeded' },
    finishedAt: new Date(10 + sequence * 10).toJSON(),
  }));
  const calls = Object.entries(firstCalls).map(([id, firstAt]) => [
    id,
    { firstAt, answered: true },
  ]);
  expect(judgeCalls(jobs, new Map(calls))).toEqual(found);
});

test.each([
  [{ status: 'succeeded' }, 1, true],
  [{ status: 'succeeded' }, 0, false],
  [{ status: 'succeeded' }, 2, false],
  [{ status: 'failed', error: 'The job killed or stalled 6 workers' }, 0, true],
  [{ status: 'failed', error: 'The job killed or stalled 6 workers' }, 1, false],
  [{ status: 'failed', error: 'Anything else' }, 0, false],
])('a slow job that is %j and wrote %i times is right: %s', (ending, writes, isRight) => {
  const found = judgeSlowJobs([{ id: 'a', ...ending }], Array(writes).fill('a'));
  expect(found).toHaveLength(isRight ? 0 : 1);
});

describe('the judge', () => {
  /** One unit; ada asks first and wins; bob asks after her 202 and loses. */
  function history() {
    const entry = (n, type, input, outcome) => ({
      input,
      sentAt: n * 10,
      acknowledgedAt: n * 10 + 1,
      acknowledgedOn: 0,
      replies: [{ id: `job-${n}`, type, key: 'item:a', sequence: n, ...outcome }],
    });
    const entries = [
      entry(1, 'item.create', { sku: 'a', stock: 1 }, { status: 'succeeded', result: {} }),
      entry(
        2,
        'purchase',
        { sku: 'a', userId: 'ada' },
        { status: 'succeeded', result: { orderId: 'o' } },
      ),
      entry(3, 'purchase', { sku: 'a', userId: 'bob' }, { status: 'rejected', reason: 'sold_out' }),
    ];
    const remains = {
      jobIds: ['job-1', 'job-2', 'job-3'],
      internalJobs: [],
      offerIds: new Map(),
      drawSeeds: new Map(),
      orders: [{ id: 'o', status: 'confirmed', lines: [{ sku: 'a', quantity: 1 }] }],
      stock: [{ sku: 'a', variant: '', total: 1, available: 0 }],
      carts: new Map(),
    };
    return { entries, remains, ada: entries[1], bob: entries[2] };
  }

  test.each([
    ['nothing', () => undefined],
    ['lost', ({ bob, remains }) => (remains.jobIds.pop(), (bob.replies[0].status = 'queued'))],
    ['lost', ({ remains }) => remains.orders.pop()],
    ['duplicated', ({ remains }) => remains.orders.push({ ...remains.orders[0], id: 'twin' })],
    ['duplicated', ({ ada }) => ada.replies.push({ ...ada.replies[0], sequence: 9 })],
    ['reordered', ({ bob }) => Object.assign(bob, { sentAt: 12, acknowledgedAt: 13 })],
    [
      'reordered',
      ({ bob }) => (
        Object.assign(bob, { sentAt: 12, acknowledgedAt: 13 }),
        (bob.replies[0].keys = ['item:a', 'item:b'])
      ),
    ],
    ['oversold', ({ bob }) => Object.assign(bob.replies[0], { status: 'succeeded', result: {} })],
    ['oversold', ({ remains }) => (remains.stock[0].available = 1)],
    ['wrong', ({ bob }) => (bob.replies[0].reason = 'closed')],
    ['wrong', ({ remains }) => (remains.orders[0].lines[0].seats = [{ row: 'A', seat: 1 }])],
    ['wrong', ({ ada }) => (ada.cancelled = true)],
    ['wrong', ({ bob }) => (bob.replies[0].reason = 'job_cancelled')],
    ['wrong', ({ bob }) => (bob.replies[0].reason = 'job_expired')],
    ['wrong', ({ bob }) => ((bob.runAt = 1), (bob.replies[0].acceptedAt = new Date(0).toJSON()))],
  ])('finds %s (%#)', (kind, spoil) => {
    const spoilt = history();
    spoil(spoilt);
    const found = Object.entries(judge(spoilt.entries, spoilt.remains));
    const kinds = found.flatMap(([name, examples]) => (examples.length > 0 ? [name] : []));
    expect(kinds).toEqual(kind === 'nothing' ? [] : [kind]);
  });
});

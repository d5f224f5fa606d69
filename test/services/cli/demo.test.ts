import { readdirSync } from 'node:fs';
import { checkSale } from '../../../services/cli/demo/report';
import { Command, KEYLANE } from '../../support/command';
import { stackPerTest } from '../../support/stack';

const t = stackPerTest();

test('a small sale is run, checked and cleared away', async () => {
  const args = ['demo', '--buyers', '300', '--units', '7'];
  const demo = t.stack.adopt(
    new Command([...KEYLANE, ...args], { env: { TMPDIR: t.stack.folder } }),
  );
  const report = await demo.succeeded();
  expect(report).toMatch(
    /Winners +7\n +Refused +293 \(sold_out\)\n +Failed +0\n +Rate .*\n +Latency/,
  );
  expect(report).toMatch(/ok +7 sold and 0 left of 7/);
  expect(demo.output).toMatch(/Selling █+ 100%/);
  expect(readdirSync(t.stack.folder)).toEqual([]);
});

const won = (sequence) => ({ job: { status: 'succeeded', sequence, result: { orderId: 'o' } } });
const lost = (sequence) => ({ job: { status: 'rejected', sequence } });
const books = {
  stock: { sold: 1, available: 0 },
  orders: [{ id: 'o', userId: 'buyer-1' }],
  decidedJobs: 2,
};

test.each([
  ['stock', [won(1), lost(2)], { stock: { sold: 2, available: 0 } }, /sold/],
  ['owner', [won(1), lost(2)], { orders: [{ id: 'o', userId: 'buyer-2' }] }, /orders/],
  ['count', [won(1), lost(2)], { decidedJobs: 1 }, /outcomes/],
  ['order', [won(2), lost(1)], {}, /nobody won after/],
])('the check notices a wrong %s', (_name, answers, fault, claim) => {
  const broken = checkSale(answers, 1, { ...books, ...fault }).filter(({ holds }) => !holds);
  expect(broken).toEqual([{ claim: expect.stringMatching(claim), holds: false }]);
});

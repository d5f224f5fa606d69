import { sharedStack } from '../../../../support/stack';
import { range, tally } from '../../../../support/until';

const t = sharedStack();
const act = (code, what, userId) =>
  t.api.run(`/v1/coupons/${encodeURIComponent(code)}/${what}`, { userId });

test('a crowd gets exactly the quantity, with gapless ranks in the order decided', async () => {
  await t.api.run('/v1/coupons', { code: 'CROWD', quantity: 30 });
  const jobs = await Promise.all(range(300).map((user) => act('CROWD', 'claims', user)));
  expect(tally(jobs)).toEqual({ succeeded: 30, sold_out: 270 });
  const winners = jobs
    .map((job, user) => ({ ...job, userId: String(user) }))
    .sort((a, b) => a.sequence - b.sequence)
    .slice(0, 30);
  expect(winners.map((job) => job.result.rank)).toEqual(range(30).map((n) => n + 1));
  const first = await t.api.get('/v1/coupons/crowd/claims?limit=20');
  const rest = await t.api.get(`/v1/coupons/crowd/claims?cursor=${first.nextCursor}`);
  expect([...first.data, ...rest.data].map((c) => c.userId)).toEqual(winners.map((w) => w.userId));
});

test('one code is one coupon however it is typed', async () => {
  await t.api.run('/v1/coupons', { code: 'Save-10', quantity: 9 });
  const spellings = ['SAVE10', ' save 10 ', 'ｓａｖｅ－１０', 'save\u201310', 'save\u200b10\r\n'];
  const jobs = await Promise.all(spellings.map((code) => act(code, 'claims', 'ada')));
  expect(tally(jobs)).toEqual({ succeeded: 1, limit_reached: 4 });
  const again = await t.api.run('/v1/coupons', { code: 'save10', quantity: 1 });
  expect(again.reason).toBe('already_exists');
});

test('each claim is redeemed once', async () => {
  await t.api.run('/v1/coupons', { code: 'TWICE', quantity: 9, perUserLimit: 2 });
  expect((await act('TWICE', 'redemptions', 'ada')).reason).toBe('not_claimed');
  await Promise.all(range(3).map(() => act('TWICE', 'claims', 'ada')));
  const jobs = await Promise.all(range(10).map(() => act('TWICE', 'redemptions', 'ada')));
  expect(tally(jobs)).toEqual({ succeeded: 2, already_redeemed: 8 });
  expect(await t.api.get('/v1/coupons/twice')).toMatchObject({
    claimed: 2,
    redeemed: 2,
    available: 7,
  });
});

test('windows and unknown codes', async () => {
  await t.api.run('/v1/coupons', { code: 'SOON', quantity: 1, opensAt: '2999-01-01T00:00:00Z' });
  await t.api.run('/v1/coupons', { code: 'GONE', quantity: 1, closesAt: '2001-01-01T00:00:00Z' });
  const jobs = await Promise.all(['SOON', 'GONE', 'NEVER'].map((code) => act(code, 'claims', 'a')));
  expect(jobs.map((job) => job.reason)).toEqual(['not_open', 'closed', 'unknown_coupon']);
  expect((await t.api.send('GET', '/v1/coupons/NEVER/claims')).status).toBe(404);
});

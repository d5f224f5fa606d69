import { writeFileSync } from 'node:fs';
import path from 'node:path';
import { API_KEY } from '../../support/caller';
import { keylane } from '../../support/command';
import { createItem, HOUR, inMs } from '../../support/items';
import { expectCleanAudit } from '../../support/promises';
import { sharedStack } from '../../support/stack';
import { range } from '../../support/until';

const t = sharedStack();
const ENTRANTS = ['Zoë', '민지', 'a "b"', ...range(1100).map(String)];
let item, entriesPath, seedHash, published;

beforeAll(async () => {
  item = await createItem(t.api, { stock: 1, opensAt: inMs(HOUR) });
  entriesPath = `${item.path}/draws/1/entries`;
  [{ seedHash }] = (await t.api.get(`${item.path}/draws`)).data;
  await Promise.all([...ENTRANTS, 'withdrawn'].map((userId) => item.join(userId)));
  await item.leave('withdrawn');
  await item.leave('0');
  await item.join('0');
});

function verify(content, ...options) {
  const file = path.join(t.stack.folder, `${crypto.randomUUID()}.json`);
  writeFileSync(file, typeof content === 'string' ? content : JSON.stringify(content));
  return keylane(['draw', 'verify', file, ...options]);
}

const exportDraw = (...options) =>
  keylane(['draw', 'export', item.sku, '1', ...options], t.stack.env);

test('before the draw, neither the route nor the command shows a ticket', async () => {
  expect((await t.api.send('GET', entriesPath)).body).toMatchObject({
    status: 409,
    code: 'not_drawn',
  });
  expect(await exportDraw()).toMatchObject({ code: 1, stdout: '' });
  expect((await t.api.send('GET', `${item.path}/draws/2/entries`)).status).toBe(404);
  const asCaller = { authorization: `Bearer ${API_KEY}` };
  expect((await t.api.send('GET', entriesPath, undefined, asCaller)).status).toBe(403);
});

test("the record outlasts a winner's second join, a leave, a clear and the next draw", async () => {
  await item.change({ opensAt: null });
  published = JSON.parse((await exportDraw()).stdout);
  expect(published.data.map(({ userId }) => userId).sort()).toEqual(ENTRANTS.toSorted());
  const [winner, runnerUp] = published.data.map(({ userId }) => userId);
  const { orderId } = await item.entry(encodeURIComponent(winner));
  await t.api.run(`/v1/orders/${orderId}/confirm`);
  await item.join(winner);
  await item.leave(encodeURIComponent(runnerUp));
  await t.api.run(`${item.path}/waitlist/clear`);
  await item.change({ opensAt: inMs(HOUR) });
  await item.join(winner);
  expect(JSON.parse((await exportDraw()).stdout)).toEqual(published);
  await expectCleanAudit(t.stack);
});

test('a published draw is verified with no store, also without names and as an editor saves it', async () => {
  const { rank } = published.data.find(({ userId }) => userId === 'Zoë');
  const unnamed = (await exportDraw('--no-names')).stdout;
  expect(unnamed).not.toContain('Zoë');
  const saved = `\ufeff${JSON.stringify(published, null, 2).replaceAll('\n', '\r\n')}`;
  for (const content of [unnamed, saved]) {
    const user = ' Zoë'.normalize('NFD');
    const { code, stdout } = await verify(
      content,
      '--seed-hash',
      seedHash.toUpperCase(),
      '--user',
      user,
    );
    expect([code, stdout]).toEqual([0, expect.stringContaining('valid. Entrants: 1103')]);
    expect(stdout).toContain(`has rank ${rank}.`);
  }
  expect((await verify(published, '--user', 'withdrawn')).code).toBe(1);
});

test.each([
  [
    'another winner',
    ({ data }) => (data[0].userId = 'friend'),
    'does not give "friend" this ticket',
  ],
  [
    'swapped ranks',
    ({ data }) => ([data[0].rank, data[1].rank] = [2, 1]),
    'rank 2: its ticket is not higher',
  ],
  ['a missing entrant', ({ data }) => data.splice(4, 1), 'rank 5 is missing'],
  [
    'an entrant twice',
    ({ data }) => data.push({ ...data.at(-1), rank: 1104 }),
    'rank 1104: its ticket',
  ],
  ['another seed', ({ draw }) => (draw.seed = '0'.repeat(64)), 'does not have the hash'],
  ['only one page', (file) => (file.nextCursor = 'abc'), 'only one page'],
  ['no seed', ({ draw }) => delete draw.seed, 'draw.seed: is required'],
])('a file with %s is not verified', async (_name, spoil, cause) => {
  const file = structuredClone(published);
  spoil(file);
  expect(await verify(file)).toMatchObject({ code: 1, output: expect.stringContaining(cause) });
});

test('a draw is not verified against a hash that is not its own', async () => {
  const refused = {
    code: 1,
    output: expect.stringContaining('not the one whose hash was published'),
  };
  expect(await verify(published, '--seed-hash', '1'.repeat(64))).toMatchObject(refused);
});

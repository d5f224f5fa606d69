import { writeFileSync } from 'node:fs';
import path from 'node:path';
import { keylane } from '../../support/command';
import { expectCleanAudit } from '../../support/promises';
import { sharedStack } from '../../support/stack';
import { range } from '../../support/until';

const t = sharedStack();

function importing(text, ...flags) {
  const file = path.join(t.stack.folder, 'items.csv');
  writeFileSync(file, text);
  return keylane(['items', 'import', file, ...flags], t.stack.env);
}

const countedAgo = (minutes) => [
  '--counted-at',
  new Date(Date.now() - minutes * 60_000).toISOString(),
];

test('a file is checked, imported, mended and imported again during a sale', async () => {
  const sheet = (large) =>
    `Spring\nSKU;Size;Stock;Per user limit;Price\ntee;M;1.200;2;9,90\ntee;L;${large}\nposter;;5\n`;
  const dry = await importing(sheet('many'), '--dry-run');
  expect(dry).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/Dry run.* 1 added.* 2 bad/),
  });
  expect(dry.output).toMatch(
    /Ignored columns: Price\nline 3: waits for line 4.*\nline 4: stock: "many" is not a whole number/,
  );
  expect((await t.api.get('/v1/items')).data).toEqual([]);

  expect((await importing(sheet('many'))).code).toBe(1);
  await t.api.run('/v1/purchases', { sku: 'poster', userId: 'ada' });
  expect(await importing(sheet(3))).toMatchObject({
    code: 0,
    stdout: '2 added, 1 already there and left alone, 0 bad\n',
  });
  expect((await t.api.get('/v1/items')).data).toMatchObject([
    { sku: 'poster', available: 4 },
    { sku: 'tee', perUserLimit: 2, variants: [{ total: 1200 }, { name: 'L', total: 3 }] },
  ]);
  expect((await importing(`${sheet(3)}tee;XL;7`)).stdout).toMatch(/^1 added, 3 already/);
  expect((await t.api.get('/v1/items/tee')).total).toBe(1210);
  expect((await t.api.get('/v1/admin-changes')).data[0].actor).toBe('keylane items import');
});

test('with a time, the numbers are a count that allows for later sales', async () => {
  const flags = ['--counted-at', new Date().toISOString()];
  await t.api.run('/v1/purchases', { sku: 'poster', userId: 'bo' });
  const file = 'sku,stock\nposter,9\ntee,1\n';
  const first = await importing(file, ...flags);
  expect(first.stdout).toMatch(/1 counted, 0 already/);
  expect(first.output).toMatch(/line 3: variant: the item exists with variants/);
  expect((await importing(file, ...flags)).stdout).toMatch(/0 counted, 1 already/);
  expect(await t.api.get('/v1/items/poster')).toMatchObject({ available: 8, sold: 2 });
});

test('a count from before an item was imported leaves its stock, and says so', async () => {
  await importing('sku,stock\nlamp,3');
  const { code, output } = await importing('sku,stock\nlamp,50', ...countedAgo(60));
  expect([code, output]).toEqual([1, expect.stringMatching(/line 2: stock: was set at .*"lamp"/)]);
  expect(await t.api.get('/v1/items/lamp')).toMatchObject({ available: 3 });
});

test('a count adds nothing, and names what it does not know with the near match', async () => {
  const countedAt = new Date(Date.now() - 86_400_000);
  await t.api.run('/v1/items', { sku: 'Drop-1', stock: 5, perUserLimit: 1, countedAt });
  await t.api.run('/v1/items', { sku: 'cap', variants: [{ name: 'M', stock: 5 }], countedAt });
  await t.api.run('/v1/items', { sku: 'oversold', stock: 5, countedAt });
  const before = (await t.api.get('/v1/items')).data.map(({ sku }) => sku);
  const file = "sku,variant,stock\ndrop-1,,4\nnew,,4\ncap,m,4\ncap,XL,4\noversold,,'-2";
  const { code, stdout, output } = await importing(file, ...countedAgo(30));
  expect([code, stdout]).toEqual([1, expect.stringMatching(/^0 added, 1 counted.* 4 bad/)]);
  expect(output).toMatch(/line 2: sku: is unknown, but "Drop-1" exists/);
  expect(output).toMatch(/line 3: sku: is unknown.*--add.*"new"/);
  expect(output).toMatch(/line 4: variant: "m" is unknown, but "M" exists/);
  expect(output).toMatch(/line 5: variant: "XL" is unknown.*--add/);
  expect((await t.api.get('/v1/items')).data.map(({ sku }) => sku)).toEqual(before);
  expect(await t.api.get('/v1/items/cap')).toMatchObject({ total: 5 });
  expect(await t.api.get('/v1/items/oversold')).toMatchObject({ available: 0 });
});

test('a count with --add names what it adds, and a later count replaces those numbers', async () => {
  const file = (units) => `sku,variant,stock\nnew,,${units}\ncap,XL,${units}`;
  const flags = [...countedAgo(20), '--add'];
  const first = await importing(file(4), ...flags);
  expect([first.code, first.output]).toEqual([
    0,
    expect.stringMatching(/line 2: added "new"\nline 3: added "cap", variant "XL"/),
  ]);
  expect((await importing(file(4), ...flags)).stdout).toMatch(/0 counted, 2 already.* 0 bad/);
  expect((await importing(file(7), ...countedAgo(10))).stdout).toMatch(/2 counted/);
  expect(await t.api.get('/v1/items/new')).toMatchObject({ available: 7 });
});

test('an item is not added beside a look-alike, unless the file has both', async () => {
  for (const sku of ["'00123", '="00456"', '00789'])
    await t.api.run('/v1/items', { sku, stock: 1 });
  const refused = await importing("sku,stock\n'00123,1\n00456,1\n789,1\nDROP 1,1");
  expect(refused.stdout).toMatch(/^0 added.* 4 bad/);
  expect(refused.output).toMatch(/line 4: sku: is unknown, but "00789" exists/);
  expect((await importing('sku,stock\n789,1\n00789,1')).stdout).toMatch(/^1 added, 1 already/);
});

test('columns and locations are chosen by flags', async () => {
  const file = 'Code,Shelf,Left\nkettle,A,2\nkettle,B,3\nkettle,C,40';
  const refused = await importing(file);
  expect([refused.code, refused.output]).toEqual([
    1,
    expect.stringContaining('"Code", "Shelf", "Left"'),
  ]);
  const columns = ['sku=Code', 'stock=Left', 'location=Shelf'].flatMap((it) => ['--column', it]);
  const { output } = await importing(file, ...columns, '--location', 'A', '--location', 'B');
  expect(output).toMatch(/Stock is the sum over the locations "A", "B"/);
  expect(await t.api.get('/v1/items/kettle')).toMatchObject({ available: 5 });
  expect((await importing(file, '--column', 'price=Left')).output).toMatch(/one of sku, variant/);
});

test('a file with no usable row says so and fails', async () => {
  const { code, output } = await importing('ID,Type,SKU,Stock\n1,simple,untracked,');
  expect([code, output]).toEqual([
    1,
    expect.stringMatching(/line 2: skipped[^]*No row of the file can be imported/),
  ]);
});

test('a file of several steps is imported whole, with progress', async () => {
  const { code, output } = await importing(
    ['sku,stock', ...range(2500).map((n) => `bulk-${n},${n}`)].join('\n'),
  );
  expect([code, output]).toEqual([0, expect.stringMatching(/40%[^]*100%[^]*2500 added/)]);
  expect(await t.api.get('/v1/items/bulk-2499')).toMatchObject({ available: 2499 });
  await expectCleanAudit(t.stack);
});

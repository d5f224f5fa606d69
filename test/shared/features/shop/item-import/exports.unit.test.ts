import { readFileSync } from 'node:fs';
import path from 'node:path';
import { parse } from 'csv-parse/sync';
import fc from 'fast-check';
import { readSheet } from '../../../../../shared/features/shop/item-import/sheet';

const file = (name) => readFileSync(path.join(__dirname, 'files', `${name}.csv`), 'utf8');
const read = (text, options?) => readSheet(Buffer.from(text), options);
const stockIn = ({ items }) =>
  Object.fromEntries(
    items.flatMap(({ sku, stock }) =>
      stock.map((each) => [each.variant ? `${sku}: ${each.variant}` : sku, each.stock]),
    ),
  );
const SHOP = { '00123': 12, '00124': 0, 'MUG-1': 1500, 'SOCK: S / Grey': 4, 'SOCK: L / Grey': 6 };
const WITH_LOCATIONS = ['shopify-inventory', 'shopify-available', 'square'];

test.each(['shopify-products', ...WITH_LOCATIONS])("%s gives the shop's one catalogue", (name) => {
  const sheet = read(file(name));
  expect([stockIn(sheet), sheet.badLines]).toEqual([SHOP, []]);
  expect(sheet.notes).toContainEqual({
    line: expect.any(Number),
    why: expect.stringMatching(/-2 is taken as 0.*"00124"/),
  });
});

test("Shopify's newer and older headings are read too", () => {
  const products = file('shopify-products')
    .replace('Handle', 'URL handle')
    .replace('Variant SKU', 'SKU')
    .replace('Variant Inventory Qty', 'Inventory quantity');
  expect(stockIn(read(products))).toEqual(SHOP);
  expect(stockIn(read(file('shopify-inventory').replaceAll(' (not editable)', '')))).toEqual(SHOP);
});

test.each(['shopify-products', ...WITH_LOCATIONS])(
  '%s may have its columns in any order',
  (name) => {
    const table = parse(file(name));
    const indexes = [...table[0].keys()];
    const orders = fc.shuffledSubarray(indexes, { minLength: indexes.length });
    fc.assert(
      fc.property(orders, (order) => {
        const rows = table.map((cells) =>
          order.map((at) => `"${cells[at].replaceAll('"', '""')}"`),
        );
        expect(stockIn(read(rows.join('\n')))).toEqual(SHOP);
      }),
      { seed: 22, numRuns: 30 },
    );
  },
);

test('a limit that the user adds to an export is read as the limit, and not as a location', () => {
  const { items } = read('Handle,SKU,COO,Depot,Limit\nmug,MUG-1,,5,2');
  expect(items).toMatchObject([{ rules: { perUserLimit: 2 }, stock: [{ stock: 5 }] }]);
});

test('rows of WooCommerce that have no stock of their own are named, and are not bad', () => {
  const sheet = read(file('woocommerce'));
  expect(stockIn(sheet)).toEqual({ '00123': 12, '00124': 0, 'MUG-1': 1500, SOCK: 10 });
  expect(sheet.badLines).toEqual([]);
  expect(sheet.notes.filter(({ why }) => /skipped/.test(why)).map(({ line }) => line)).toEqual([
    2, 7, 8,
  ]);
});

test.each(WITH_LOCATIONS)('the locations of %s are named, and can be chosen', (name) => {
  expect(read(file(name)).locations).toEqual(['Depot', 'Quay 4, Shop']);
  expect(stockIn(read(file(name), { locations: ['quay 4, shop'] }))).toEqual({
    ...{ '00123': 2, '00124': 1, 'MUG-1': 0 },
    ...{ 'SOCK: S / Grey': 0, 'SOCK: L / Grey': 5 },
  });
  expect(() => read(file(name), { locations: ['Attic'] })).toThrow(
    /no location "Attic".*"Depot", "Quay 4, Shop"/,
  );
});

test('stock is the sum over the chosen locations, whether they are rows or columns', () => {
  const amounts = fc.array(fc.integer({ min: -9, max: 99 }), { minLength: 3, maxLength: 3 });
  const places = ['A', 'B', 'C'];
  const chosen = fc.subarray(places, { minLength: 1 });
  fc.assert(
    fc.property(fc.array(amounts, { minLength: 1 }), chosen, (items, locations) => {
      const rows = places.flatMap((place, at) => items.map((n, sku) => [sku, place, n[at]]));
      const byRows = [['SKU', 'Location', 'Available'], ...rows];
      const headings = places.map((place) => `Current Quantity ${place}`);
      const byColumns = [['SKU', ...headings], ...items.map((n, sku) => [sku, ...n])];
      const sums = items.map((n) => locations.reduce((sum, at) => sum + n[places.indexOf(at)], 0));
      for (const table of [byRows, byColumns]) {
        const sheet = read(table.join('\n'), { locations });
        expect(Object.values(stockIn(sheet))).toEqual(sums.map((sum) => Math.max(sum, 0)));
      }
    }),
    { seed: 22 },
  );
});

test.each([
  [
    'two products share a SKU',
    file('shopify-products').replace('MUG-1', 'SOCK'),
    /same SKU and variant/,
  ],
  [
    'a location has two rows',
    file('shopify-inventory').replace('00123,,,"Quay 4, Shop"', '00123,,,Depot'),
    /lines 2 and 3 have the same SKU/,
  ],
  [
    "Square's new quantity is filled in",
    file('square').replace('Y,1500,,', 'Y,1500,9,'),
    /"New Quantity Depot" is filled in.*--column/,
  ],
  [
    "Shopify's new quantity is filled in",
    file('shopify-inventory').replace('1500,1500,', '1500,1500,9'),
    /"On hand \(new\)" is filled in/,
  ],
  [
    'a location has text',
    'Handle,SKU,COO,Depot,Remarks\nmug,MUG-1,,5,ok',
    /stock at Remarks: "ok"/,
  ],
  ['a row with stock has no SKU', file('woocommerce').replace('MUG-1', ''), /sku: is required/],
  [
    'the sum passes the limit',
    'SKU,Location,Available\na,A,600000000\na,B,600000000',
    /add up to more than/,
  ],
])('a line is bad if %s', (_name, text, why) => {
  expect(read(text).badLines[0].why).toMatch(why);
});

test('an export without SKUs says so, and imports by the column that it suggests', () => {
  const bare = file('shopify-products').replace(/'0012\d|MUG-1|SOCK/g, '');
  expect(() => read(bare)).toThrow(/No row has a SKU in "Variant SKU".*--column sku="Handle"/);
  expect(stockIn(read(bare, { columns: { sku: ['Handle'] } }))).toEqual({
    ...{ 'harbour-tee: M / Navy': 12, 'harbour-tee: L / Navy': 0, 'enamel-mug': 1500 },
    ...{ 'wool-socks: S / Grey': 4, 'wool-socks: L / Grey': 6 },
  });
});

test("a sheet with its own stock column is not taken for a shop's export", () => {
  const sheet = read('SKU,Stock,Available,Location\na,5,yes,Shelf 1\nb,,no,Shelf 2');
  expect([stockIn(sheet), sheet.ignoredColumns]).toEqual([{ a: 5 }, ['Available', 'Location']]);
  expect(sheet.badLines).toMatchObject([{ line: 3 }]);
});

describe('columns that the user names', () => {
  const text = 'Lager März\nArtikel-Nr.;Größe;Size;Regal;Keller;Qty\nA1;M;30 cm;3;4;99';

  test('take the place of those that Keylane knows', () => {
    const columns = { sku: ['artikel nr'], variant: ['Größe'], stock: ['Regal', 'Keller'] };
    expect(stockIn(read(text, { columns }))).toEqual({ 'A1: M': 7 });
    expect(stockIn(read(text, { columns: { sku: ['Artikel-Nr.'], variant: [] } }))).toEqual({
      A1: 99,
    });
  });

  test.each([
    [{}, /no column for sku\. Line 2 has the columns "Artikel-Nr\.", "Größe",.*--column/],
    [{ sku: ['Nummer'] }, /no column "Nummer"\. Line 2 has the columns "Artikel-Nr\."/],
    [{ sku: ['Artikel-Nr.'], limitGroup: ['Gruppe'] }, /no column "Gruppe"/],
  ])('%j gives a refusal that lists the columns', (columns, message) => {
    expect(() => read(text, { columns })).toThrow(message);
    expect(() => read(text, { columns })).not.toThrow(/UTF-8/);
  });
});

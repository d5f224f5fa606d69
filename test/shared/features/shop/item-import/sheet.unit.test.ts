import fc from 'fast-check';
import { readSheet } from '../../../../../shared/features/shop/item-import/sheet';

const read = (text) => readSheet(Buffer.from(text));
const stockIn = ({ items }) =>
  items.flatMap(({ sku, stock }) => stock.map((each) => [sku, each.variant, each.stock]));

const CLEAN = 'sku,variant,stock\ntee,M,1200\ntee,L,8\n007 café,,0\n';

test.each([
  ['semicolons and dots', 'sku;variant;stock\r\ntee;M;1.200\r\ntee;L;8,00\r\n007 café;;0'],
  [
    'a byte-order mark and quotes',
    '\uFEFF"sku","variant","stock"\n"tee", "M","1,200"\ntee,L,8.0\n007 café,,0',
  ],
  ['UTF-16 and tabs', Buffer.from(`\uFEFF${CLEAN.replaceAll(',', '\t')}`, 'utf16le')],
  ['a title', `sep=,\n"Stock; March, by SKU",,\n\n${CLEAN}`],
  [
    'empty rows and a repeated header',
    CLEAN.replace('\ntee,L', '\n,,\n\n \nsku,variant,stock\ntee,L'),
  ],
  [
    'other headings',
    ',Qty ,Name,SKU,SIZE\n,1\u202F200,12" tee,tee,M\n,8,"a\nb", tee ,L\n,0,,007 café',
  ],
  ['old line ends and decomposed letters', CLEAN.replaceAll('\n', '\r').normalize('NFD')],
])('a file with %s reads as the clean one', (_name, file) => {
  const sheet = read(file);
  expect(sheet.badLines).toEqual([]);
  expect(stockIn(sheet)).toEqual([
    ['tee', 'M', 1200],
    ['tee', 'L', 8],
    ['007 café', undefined, 0],
  ]);
});

test('a column is read as the capacity only if it is named, since it may be the size of a bottle', () => {
  const file = Buffer.from('sku,variant,stock,Capacity\ngig,floor,900,"1,200"\ngig,seats,500,\n');
  expect(readSheet(file)).toMatchObject({ ignoredColumns: ['Capacity'], badLines: [] });
  expect(readSheet(file).items[0].rules).toEqual({});
  const { items } = readSheet(file, { columns: { capacity: ['Capacity'] } });
  expect(items[0].rules).toEqual({ capacity: 1200 });
});

test.each([
  ["'00123", '00123'],
  ['="00456"', '00456'],
  ['"=""00456"""', '00456'],
  ["'12-345", '12-345'],
  ["'-dash", '-dash'],
  ["'90s-tee", "'90s-tee"],
  [`="'00123"`, "'00123"],
])('the cell %s is the SKU %s', (cell, sku) => {
  expect(stockIn(read(`sku,stock\n${cell},'7`))).toEqual([[sku, undefined, 7]]);
});

test('a number with an exponent is read if it shows every digit, and else is a bad line', () => {
  fc.assert(
    fc.property(fc.nat(1e9), fc.nat(12), fc.constantFrom('.', ','), (n, decimals, mark) => {
      const text = n.toExponential(decimals).replace('.', mark).replace('e+', 'E+0');
      const sheet = read(`sku;stock\na;${text}`);
      const isWhole = decimals >= Number(text.slice(-2));
      expect(stockIn(sheet)).toEqual(isWhole ? [['a', undefined, n]] : []);
      expect(sheet.badLines).toHaveLength(isWhole ? 0 : 1);
    }),
    { seed: 22, examples: [[15_000, 4, '.']] },
  );
});

test.each(["'-2", '-2', '−2', '-2.0'])('a count of %s leaves none', (cell) => {
  const sheet = readSheet(Buffer.from(`sku,stock\na,${cell}`), { isCount: true });
  expect(stockIn(sheet)).toEqual([['a', undefined, 0]]);
  expect(sheet.notes).toEqual([{ line: 2, why: 'stock: -2 is taken as 0 (SKU "a")' }]);
});

test.each(['TEE', 'ｔｅｅ', 'tee.'])(
  'the SKU %s beside tee is another item, with a note',
  (sku) => {
    const { items, notes } = read(`sku,stock\ntee,1\n${sku},2`);
    expect(items).toHaveLength(2);
    expect(notes).toEqual([{ line: 3, why: expect.stringMatching(/looks like "tee" on line 2/) }]);
  },
);

test('whole numbers are read as any locale writes them', () => {
  const locale = fc.constantFrom('en-US', 'de-DE', 'fr-FR', 'de-CH', 'en-IN', 'ko-KR');
  const numbers = fc.array(fc.oneof(fc.nat(1e9), fc.nat(9999)), { maxLength: 5 });
  fc.assert(
    fc.property(locale, numbers, fc.constantFrom(0, 2), (locale, others, minimumFractionDigits) => {
      const all = [7, ...others];
      const rows = all.map(
        (n, sku) => `${sku};${n.toLocaleString(locale, { minimumFractionDigits })}`,
      );
      expect(stockIn(read(['sku;stock', ...rows].join('\n'))).map((row) => row[2])).toEqual(all);
    }),
    { seed: 15 },
  );
});

test.each([
  ['a,,-1', /stock: "-1" is not a whole number/],
  ['a,,1.5', /stock: "1.5" is not a whole number/],
  ['a,,', /stock: is required/],
  [',,1', /sku: is required/],
  ['a,,2000000000', /stock: must be a whole number from 0/],
  ['a,,1,,,000', /more cells than the header/],
  ['a,,1,0', /perUserLimit: must be/],
  ['a,,1,,01/02/2030', /opensAt: must be an RFC 3339 time/],
  ['8.80123E+12,,1', /lost its digits/],
  ['#REF!,,1', /formula error/],
  ['Total,,1', /sum of the sheet/],
  ['caf\xe9,,1', /not UTF-8/],
])('the line %j is named with its cause', (row, why) => {
  const sheet = read(
    Buffer.from(`Title\nsku,variant,stock,limit,opens at\ngood,,1\n\n${row}\n`, 'latin1'),
  );
  expect(sheet.badLines).toEqual([{ line: 5, why: expect.stringMatching(why) }]);
  expect(stockIn(sheet)).toEqual([['good', undefined, 1]]);
});

test.each([
  ['a;;2.000\nb;;15.000', /thousands or decimals/],
  ['a;;2.500\nb;;1.5', /thousands or decimals/],
  ['a;M;1\na;M;2', /lines 2 and 3 have the same SKU and variant/],
  ['a;M;1\na;;2', /line 3 has no variant/],
  ['a;M;1;1\na;L;2;2', /differ in perUserLimit/],
])('the lines %j could be read two ways, so neither is imported', (rows, why) => {
  const { items, badLines } = read(`sku;variant;stock;limit\n${rows}`);
  expect([items, badLines.map(({ line }) => line)]).toEqual([[], [2, 3]]);
  expect(badLines[0].why).toMatch(why);
});

test.each([
  ['', /The file is empty/],
  ['name,price\na,1', /no column for sku or stock.*"name", "price"/],
  ['sku,stock\n\n', /no rows below its header/],
  ['sku,stock\n,1\n,2', /No row has a SKU/],
  ['PK\x03\x04\0\0', /not text.*CSV UTF-8/],
  ['sku,stock,qty\na,1,2', /"stock" and "qty" both mean stock/],
  ['sku,stock\na,1\n"b,2\nc,3', /line 3: Quote Not Closed/],
])('the file %j is refused whole', (file, message) => {
  expect(() => read(file)).toThrow(message);
});

import { execFile } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import path from 'node:path';
import { KEYLANE_BIN } from '../../../services/cli/local/role';
import { stackPerTest } from '../../support/stack';
import { range } from '../../support/until';

const t = stackPerTest();
beforeEach(() => t.stack.open());

function importing(content, ...args) {
  const file = path.join(t.stack.folder, 'members.txt');
  writeFileSync(file, content);
  const env = { DATABASE_URL: t.stack.env.DATABASE_URL };
  return new Promise((resolve) =>
    execFile(
      process.execPath,
      [KEYLANE_BIN, 'contacts', 'import', file, ...args],
      { env },
      (error, stdout, stderr) => resolve({ code: error?.code ?? 0, stdout, stderr }),
    ),
  );
}

test('good lines are imported and bad ones named by number, and it can be run again', async () => {
  const many = range(9000)
    .map((index) => `member${index}@example.com\r\n`)
    .join('');
  const content = `\ufeffAda@Example.com\r\n\r\n"ada@example.com"\rnonsense\n${many}010-1234-5678\n${'x'.repeat(200_000)}\n+1 415 555 2671`;
  const first = await importing(content);
  expect(first).toMatchObject({ code: 1, stdout: '9002 added, 1 already registered, 3 bad\n' });
  expect(first.stderr.match(/^line \d+/gm)).toEqual(['line 4', 'line 9005', 'line 9006']);
  expect(first.stderr).toMatch(/line 9005: .* needs --country/);
  expect(first.stderr).toContain('100%');
  expect(await importing('010-1234-5678\nada@example.com\n', '--country', 'kr')).toMatchObject({
    code: 0,
    stdout: '1 added, 1 already registered, 0 bad\n',
  });
  expect(
    await t.stack.sql(
      `select recipient from keylane.contacts where recipient !~ 'member' order by 1`,
    ),
  ).toEqual(
    ['email:ada@example.com', 'sms:+14155552671', 'sms:+821012345678'].map((recipient) => ({
      recipient,
    })),
  );
});

test('a file in UTF-16 is refused with the cause', async () => {
  expect(await importing(Buffer.from('\ufeffada@example.com', 'utf16le'))).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('not UTF-8'),
  });
});

test('a database without the tables is named as the cause', async () => {
  await t.stack.sql('drop schema keylane cascade');
  expect(await importing('ada@example.com')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('run keylane migrate'),
  });
});

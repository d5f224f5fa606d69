import { execFileSync } from 'node:child_process';
import path from 'node:path';

test('importing Keylane loads no library that only HTTP, mail, phones or deliveries need', () => {
  const program = `require('.'); console.log(Object.keys(require.cache).join('\\n'))`;
  const cwd = path.join(__dirname, '../..');
  const loaded = execFileSync(process.execPath, ['-e', program], { cwd, encoding: 'utf8' });
  expect(loaded).toContain('ioredis');
  expect(
    loaded.match(/node_modules\/(express|nodemailer|libphonenumber-js|bullmq.*classes)\//)?.[1],
  ).toBeUndefined();
});

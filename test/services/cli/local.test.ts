import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, rmSync } from 'node:fs';
import path from 'node:path';
import { until } from '../../support/until';

test('a private PostgreSQL that is frozen shuts down when its owner is killed', async () => {
  const program = `
    const { Scratch } = require('./dist/services/cli/local/scratch');
    const scratch = new Scratch();
    scratch.postgres().then(async (postgres) => {
      await postgres.freeze();
      console.log(postgres.options.folder);
    });`;
  const owner = spawn(process.execPath, ['-e', program], { stdio: ['ignore', 'pipe', 'inherit'] });
  const folder = String(await once(owner.stdout, 'data')).trim();
  const pidFile = path.join(folder, 'data', 'postmaster.pid');
  expect(existsSync(pidFile)).toBe(true);

  owner.kill('SIGKILL');
  await until(() => expect(existsSync(pidFile)).toBe(false));
  rmSync(path.dirname(folder), { recursive: true });
});

import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { mkdtempSync, rmSync } from 'node:fs';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import path from 'node:path';

const require = createRequire(import.meta.url);
const manifest = require.resolve('keylane/package.json');
const command = path.join(path.dirname(manifest), require(manifest).bin.keylane);

/** Runs `keylane dev` with empty stores. The two processes end together, and the data is removed. */
export function startLocalKeylane() {
  const [apiKey, adminKey] = [randomUUID(), randomUUID()];
  const data = mkdtempSync(path.join(tmpdir(), 'storefront-'));
  // The rest of the environment is left out, so that it cannot lead to a real database.
  const { PATH, HOME } = process.env;
  const dev = spawn(process.execPath, [command, 'dev', '--data', data], {
    env: { PATH, HOME, PORT: '0', KEYLANE_API_KEYS: apiKey, KEYLANE_ADMIN_KEYS: adminKey },
    stdio: ['inherit', 'pipe', 'inherit'],
  });
  for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => dev.kill(signal));
  process.on('exit', () => dev.kill());
  dev.on('exit', (code) => {
    rmSync(data, { recursive: true, force: true });
    process.exit(code ?? 1);
  });
  return new Promise((resolve) => {
    dev.stdout.on('data', (text) => {
      const url = /running at (\S+)/.exec(text)?.[1];
      if (!url) return;
      console.log(`Keylane's console is at ${url}/console, and its key is ${adminKey}`);
      resolve({ url, apiKey, adminKey });
    });
  });
}

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, readdirSync, symlinkSync } from 'node:fs';
import path from 'node:path';
import { KEYLANE_BIN } from '../../services/cli/local/role';
import { Caller } from './caller';
import { until } from './until';

export const ROOT = path.join(__dirname, '../..');

/** A program in a process group of its own, as a shell would start it. */
export class Command {
  output = '';
  stdout = '';
  running = true;
  process;
  /** The exit code, or null if a signal ended it. */
  exited;

  constructor([program, ...args], { env = {}, ...options } = {}) {
    const { PATH, HOME } = process.env;
    this.process = spawn(program, args, {
      env: { PATH, HOME, ...env },
      detached: true,
      ...options,
    });
    this.process.stdout.setEncoding('utf8').on('data', (text) => (this.stdout += text));
    for (const stream of [this.process.stdout, this.process.stderr]) {
      stream.setEncoding('utf8').on('data', (text) => (this.output += text));
    }
    this.exited = once(this.process, 'close').then(([code]) => {
      this.running = false;
      return code;
    });
  }

  signal(name) {
    try {
      if (this.running) process.kill(-this.process.pid, name);
    } catch (error) {
      if (error.code !== 'ESRCH') throw error;
    }
  }

  /** Gives the match. Fails with the output if the program ends without it. */
  async untilPrinted(pattern) {
    await until(() => pattern.test(this.output) || !this.running, 90_000);
    expect(this.output).toMatch(pattern);
    return pattern.exec(this.output);
  }

  /** Gives its standard output. Fails with all its output unless it exits with 0. */
  async succeeded() {
    const code = await this.exited;
    if (code === 0) return this.stdout;
    throw new Error(`${this.process.spawnargs.join(' ')}\nended with ${code}:\n${this.output}`);
  }

  /** As Ctrl-C does. */
  stop() {
    this.signal('SIGCONT');
    this.signal('SIGINT');
    return this.exited;
  }
}

export const KEYLANE = [process.execPath, KEYLANE_BIN];

/** Starts `keylane dev` on a free port, and reads its address and keys from what it prints. */
export async function startDev(scratch, { keylane = KEYLANE, args = [], env, ...options } = {}) {
  const dev = scratch.adopt(
    new Command([...keylane, 'dev', ...args], { ...options, env: { PORT: '0', ...env } }),
  );
  await dev.untilPrinted(/Ctrl-C/);
  const [url, apiKey, adminKey] = [/running at (\S+)/, /API key +(\S+)/, /Admin key +(\S+)/].map(
    (pattern) => pattern.exec(dev.output)[1],
  );
  const api = scratch.adopt(new Caller(url));
  const admin = { authorization: `Bearer ${adminKey}` };
  return Object.assign(dev, {
    url,
    apiKey,
    adminKey,
    run: (route, input) => api.run(route, input, admin),
    get: async (route) => (await api.send('GET', route, undefined, admin)).body,
  });
}

/** An empty project in which this checkout and its dependencies can be imported. */
export function linkedProject(scratch) {
  const folder = mkdtempSync(path.join(scratch.folder, 'project-'));
  const modules = path.join(folder, 'node_modules');
  mkdirSync(modules);
  for (const name of readdirSync(path.join(ROOT, 'node_modules'))) {
    if (!name.startsWith('.')) {
      symlinkSync(path.join(ROOT, 'node_modules', name), path.join(modules, name));
    }
  }
  symlinkSync(ROOT, path.join(modules, 'keylane'));
  return folder;
}

/** Runs the built `keylane` to its end, with no settings but those given. */
export async function keylane(args, env = {}) {
  const command = new Command([...KEYLANE, ...args], { env });
  return { code: await command.exited, stdout: command.stdout, output: command.output };
}

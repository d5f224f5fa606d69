import { spawnSync } from 'node:child_process';
import { existsSync, readdirSync, realpathSync } from 'node:fs';
import path from 'node:path';
import { createInterface } from 'node:readline';
import { SetupError } from '../../../shared/platform/settings/variables';

const PROGRAMS = {
  'redis-server': { apt: 'redis-server', brew: 'redis', alias: 'valkey-server' },
  initdb: { apt: 'postgresql', brew: 'postgresql@17', alias: undefined },
  pgbouncer: { apt: 'pgbouncer', brew: 'pgbouncer', alias: undefined },
  openssl: { apt: 'openssl', brew: 'openssl', alias: undefined },
  curl: { apt: 'curl', brew: 'curl', alias: undefined },
  jq: { apt: 'jq', brew: 'jq', alias: undefined },
  chromium: { apt: 'chromium', brew: 'chromium', alias: 'chromium-browser' },
};

export type Program = keyof typeof PROGRAMS;

/**
 * Debian and Homebrew keep PostgreSQL's server programs off the PATH, in one folder for each
 * version.
 */
const VERSIONED_HOMES = ['/usr/lib/postgresql', '/opt/homebrew/opt', '/usr/local/opt'];

function searchPath(): string[] {
  const versioned = VERSIONED_HOMES.filter(existsSync).flatMap((home) =>
    readdirSync(home)
      .filter((name) => /^(postgresql@)?\d+$/.test(name))
      .sort((a, b) => b.localeCompare(a, 'en', { numeric: true }))
      .map((name) => path.join(home, name, 'bin')),
  );
  return [...versioned, ...(process.env.PATH ?? '').split(path.delimiter), '/usr/sbin'];
}

function locateAll(name: string | undefined): string[] {
  return name
    ? searchPath()
        .map((folder) => path.resolve(folder, name))
        .filter(existsSync)
    : [];
}

function locate(program: Program): string[] {
  return [...locateAll(program), ...locateAll(PROGRAMS[program].alias)];
}

export function findProgram(program: Program): string {
  const [file] = locate(program);
  if (!file) throw new SetupError(`${program} is not installed`);
  return file;
}

/**
 * Gives the folder of PostgreSQL's programs for the given major version, or else for the newest.
 */
export function findPostgresHome(major?: string): string {
  const homes = locate('initdb').map((file) => path.dirname(realpathSync(file)));
  const versionIn = (home: string): string | undefined => {
    const { stdout } = spawnSync(path.join(home, 'postgres'), ['-V'], { encoding: 'utf8' });
    return /\d+/.exec(stdout)?.[0];
  };
  const home = homes.find((each) => !major || versionIn(each) === major);
  if (!home) throw new SetupError(`PostgreSQL ${major ?? ''} is not installed`);
  return home;
}

function installSteps(missing: Program[]): string[][] | undefined {
  if (locateAll('apt-get').length > 0) {
    const sudo = process.getuid?.() === 0 ? [] : ['sudo'];
    const packages = missing.map((program) => PROGRAMS[program].apt);
    const install = ['apt-get', 'install', '-y', '--no-install-recommends', ...packages];
    return [
      [...sudo, 'apt-get', 'update'],
      [...sudo, 'env', 'DEBIAN_FRONTEND=noninteractive', ...install],
    ];
  }
  if (locateAll('brew').length === 0) return undefined;
  return [['brew', 'install', ...missing.map((program) => PROGRAMS[program].brew)]];
}

async function mayInstall(steps: string[][], question: string): Promise<boolean> {
  if (!process.stdin.isTTY) {
    return steps[0]?.[0] !== 'sudo' || spawnSync('sudo', ['-n', 'true']).status === 0;
  }
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const answer = await new Promise<string>((resolve) => {
    // Ctrl-C and Ctrl-D close the terminal without an answer.
    terminal.once('close', () => resolve('no')).question(question, resolve);
  });
  terminal.close();
  return /^(y(es)?)?$/i.test(answer.trim());
}

/** Installs the system's own packages for whatever is missing, or says how to. */
export async function ensureInstalled(programs: Program[]): Promise<void> {
  const missing = programs.filter((program) => locate(program).length === 0);
  if (missing.length === 0) return;
  const names = missing.map((program) => PROGRAMS[program].apt).join(' and ');
  const steps = installSteps(missing);
  if (!steps) {
    throw new SetupError(`Keylane needs ${names}. Install with your system's package manager.`);
  }
  const line = steps.map((step) => step.join(' ')).join(' && ');
  const advice = `Keylane needs ${names}. To install, run:\n\n  ${line}\n`;
  if (!(await mayInstall(steps, `${advice}\nRun it now? [Y/n] `))) throw new SetupError(advice);
  console.error(`Installing ${names}…`);
  // A broken extra package source fails the update, but seldom the install. So the exit codes are
  // ignored, and only the result is checked.
  for (const [command = '', ...args] of steps) spawnSync(command, args, { stdio: [0, 2, 2] });
  if (missing.some((program) => locate(program).length === 0)) throw new SetupError(advice);
}

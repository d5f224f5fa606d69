import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { Client } from 'pg';
import { pause } from '../../../shared/platform/pacing/waits';
import type { Launch } from './child';
import { Child } from './child';
import { LOOPBACK } from './ports';
import { findPostgresHome } from './programs';
import type { LocalServerOptions } from './redis';
import { LocalService } from './service';

/** After a crash, PostgreSQL refuses to start until the old backends have noticed and left. */
const START_TRIES = 30;
const START_REST_MS = 300;

/** PostgreSQL will not run as root. */
function unprivilegedAccount(): { uid: number; gid: number } | undefined {
  if (process.getuid?.() !== 0) return undefined;
  const id = (flag: string, user: string): number =>
    parseInt(spawnSync('id', [flag, user], { encoding: 'utf8' }).stdout);
  const user = Number.isNaN(id('-u', 'postgres')) ? 'nobody' : 'postgres';
  return { uid: id('-u', user), gid: id('-g', user) };
}

/** A private PostgreSQL on loopback. It can be started again on its data. */
export class LocalPostgres extends LocalService {
  private readonly account = unprivilegedAccount();

  constructor(readonly options: LocalServerOptions) {
    super();
  }

  get url(): string {
    return this.urlVia(this.options.port);
  }

  /**
   * The folder's path as the server sees it. A server that runs as another user may not be allowed
   * to reach the folder by name, as under /root. It then uses an inherited descriptor.
   */
  get folderInside(): string {
    return this.account ? '/proc/self/fd/3' : path.resolve(this.options.folder);
  }

  urlVia(port: number, database = 'postgres'): string {
    return `postgres://keylane:${this.options.password}@${LOOPBACK}:${port}/${database}`;
  }

  /** Puts a file where only the server can read it, and gives the path it must use. */
  giveFile(name: string, content: string): string {
    const { folder } = this.options;
    fs.mkdirSync(folder, { recursive: true, mode: 0o700 });
    fs.writeFileSync(path.join(folder, name), content, { mode: 0o600 });
    this.handOver(folder);
    this.handOver(path.join(folder, name));
    return `${this.folderInside}/${name}`;
  }

  async start(): Promise<this> {
    const { folder, port, config = [] } = this.options;
    const versionFile = path.join(folder, 'data', 'PG_VERSION');
    if (!fs.existsSync(versionFile)) await this.initialise();
    const home = findPostgresHome(fs.readFileSync(versionFile, 'utf8').trim());
    const settings = [`listen_addresses=${LOOPBACK}`, 'unix_socket_directories=', ...config];
    const args = ['-D', `${this.folderInside}/data`, '-p', String(port)];
    args.push(...settings.flatMap((setting) => ['-c', setting]));
    for (let tries = 1; ; tries += 1) {
      const child = (this.child = this.launch(path.join(home, 'postgres'), args));
      try {
        await child.untilReady(() => this.query('select'));
        return this;
      } catch (error) {
        const lingering = /lock file|still in use/.test(child.log.slice(-600));
        if (!lingering || tries === START_TRIES) throw error;
        await pause(START_REST_MS);
      }
    }
  }

  /** Runs one statement on a connection of its own. */
  async query<Row extends object>(sql: string): Promise<Row[]> {
    const client = new Client({ connectionString: this.url, connectionTimeoutMillis: 5000 });
    client.on('error', () => undefined);
    try {
      await client.connect();
      return (await client.query<Row>(sql)).rows;
    } finally {
      await client.end();
    }
  }

  /** Stops every process of the server where it stands. */
  override async freeze(): Promise<void> {
    const backends = await this.query<{ pid: number }>(
      'select pid from pg_stat_activity where pid <> pg_backend_pid()',
    );
    this.child?.freeze(backends.map(({ pid }) => pid));
  }

  /** Ends the server as a power cut would, except that the operating system's cache is not lost. */
  override async kill(): Promise<void> {
    await this.freeze();
    // The postmaster is woken so that it reaps the killed backends. As zombies they would hold up
    // the next start.
    this.child?.signal('SIGQUIT');
    this.child?.thaw('SIGKILL');
    await this.child?.exited;
  }

  private handOver(file: string): void {
    if (this.account) fs.chownSync(file, this.account.uid, this.account.gid);
  }

  /**
   * The data folder has another name until it is complete, so that an interrupted first start is
   * never taken for a database.
   */
  private async initialise(): Promise<void> {
    const { folder, password } = this.options;
    const passwordFile = this.giveFile('password', password);
    for (const leftover of fs.readdirSync(folder).filter((name) => name.startsWith('new-'))) {
      fs.rmSync(path.join(folder, leftover), { recursive: true, force: true, maxRetries: 5 });
    }
    const draft = fs.mkdtempSync(path.join(folder, 'new-'));
    this.handOver(draft);
    const initdb = this.launch(path.join(findPostgresHome(), 'initdb'), [
      ...['-D', `${this.folderInside}/${path.basename(draft)}`, '-U', 'keylane'],
      ...['--auth=scram-sha-256', `--pwfile=${passwordFile}`, '--encoding=UTF8', '--locale=C'],
    ]);
    if ((await initdb.exited) !== 0) throw initdb.failure();
    fs.rmSync(path.join(folder, 'password'));
    fs.renameSync(draft, path.join(folder, 'data'));
  }

  private launch(program: string, args: string[]): Child {
    const { folder } = this.options;
    const launch: Launch = {
      ...this.account,
      program,
      args,
      cwd: '/',
      env: { PATH: process.env.PATH, LC_ALL: 'C', ...this.options.env },
      logFile: path.join(folder, 'postgres.log'),
      inherit: fs.openSync(folder, 'r'),
      stopSignal: 'SIGINT',
    };
    try {
      return new Child(launch);
    } finally {
      fs.closeSync(launch.inherit as number);
    }
  }
}

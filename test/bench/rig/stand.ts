import { execFileSync } from 'node:child_process';
import { Redis } from 'ioredis';
import { Client } from 'pg';
import type { Child } from '../../../dist/services/cli/local/child';
import type { LocalRedis } from '../../../dist/services/cli/local/redis';
import { newSecret, Scratch } from '../../../dist/services/cli/local/scratch';
import { Roster } from '../../../dist/shared/engine/membership/roster';
import { pause } from '../../../dist/shared/platform/pacing/waits';
import type { Contender, ContenderName } from '../contenders/roster';
import { commandOf, CONTENDERS } from '../contenders/roster';
import { TABLES } from '../contenders/sale';
import type { Answer, Request } from '../load/plan';
import { pathOf } from '../load/plan';
import type { Audit, BooksName, Shelf } from './books';
import { checkBooks, stockShelf } from './books';
import { post } from './control';
import type { ByPart } from './meter';
import type { Program } from './program';
import { binOf, startProgram } from './program';
import type { Rig } from './rig';

const SETTLE_LIMIT_MS = 30_000;
const CONDITION_LIMIT_MS = 90_000;
const LOOK_EVERY_MS = 50;
/** Right after a thaw the roster may still show lanes that are about to be given up. */
const STEADY_LOOKS = 4;

export interface Setup {
  contender: ContenderName;
  workers?: number;
  /** Reaches PostgreSQL through the delaying proxy. */
  far?: boolean;
  /** How many tasks run at once. */
  concurrency?: number;
  /** These only set apart the stands that a workload fills with orders, jobs, tasks or watchers. */
  past?: number;
  stored?: number;
  queued?: number;
  watchers?: number;
  /** Adds a process that queues purchases through the library, faster than HTTP could. */
  intake?: boolean;
  smtpUrl?: string;
  webhookUrl?: string;
  /** Another built checkout of Keylane, to run in place of this one. */
  checkout?: string;
}

/** One contender's processes, with a database and Redis servers of its own. */
export class Stand extends Scratch {
  readonly contender: Contender;
  readonly apiKey = newSecret();
  readonly apis: Program[] = [];
  readonly workers: Program[] = [];
  readonly redises: LocalRedis[] = [];
  intake?: Program;
  db!: Client;
  /** Connected to the Redis of a Keylane deployment. */
  inspector?: Redis;
  private readonly done = new Map<string, Promise<unknown>>();
  private shelves = 0;

  constructor(
    private readonly rig: Rig,
    readonly setup: Setup,
    readonly name: string,
  ) {
    super();
    this.contender = { ...CONTENDERS[setup.contender] };
    if (setup.workers) this.contender.workers = setup.workers;
  }

  get books(): BooksName {
    return this.contender.books ?? 'rival';
  }

  get pids(): ByPart<number[]> {
    const pidsOf = (all: { child?: Child }[]) => all.map(({ child }) => child?.pid as number);
    return {
      api: pidsOf(this.apis),
      intake: pidsOf(this.intake ? [this.intake] : []),
      worker: pidsOf(this.workers),
      redis: pidsOf(this.redises),
    };
  }

  async start(): Promise<void> {
    const { rig, setup, name } = this;
    const { ours, args = [], apis = 1, workers = 0 } = this.contender;
    const postgres = rig.database;
    const { checkout } = setup;
    const template = ours && !checkout ? 'migrated' : 'template0';
    await postgres.query(`create database "${name}" template ${template}`);
    if (checkout) {
      const env = { DATABASE_URL: postgres.urlVia(postgres.options.port, name) };
      execFileSync(process.execPath, [binOf(checkout), 'migrate'], { env });
    }
    this.db = new Client(postgres.urlVia(postgres.options.port, name));
    // The query that meets the error fails too, and ends only this contender's run.
    this.db.on('error', () => undefined);
    await this.db.connect();
    this.adopt({ stop: () => this.db.end() });
    if (this.books !== 'keylane') await this.db.query(TABLES);
    while (this.redises.length < (this.contender.redises ?? 0)) {
      this.redises.push(await this.redis({ env: rig.disk.env }));
    }
    const port = setup.far ? (await rig.distance()).port : postgres.options.port;
    const env = {
      DATABASE_URL: postgres.urlVia(port, name),
      REDIS_URL: this.redises.map(({ url }) => url).join(' '),
      CHECKOUT: checkout,
      CONCURRENCY: setup.concurrency?.toString(),
      KEYLANE_API_KEYS: this.apiKey,
      KEYLANE_ADMIN_KEYS: newSecret(),
      KEYLANE_SECRET: newSecret(),
      ...(setup.webhookUrl && {
        KEYLANE_WEBHOOK_URLS: setup.webhookUrl,
        KEYLANE_WEBHOOK_SECRETS: `whsec_${'A'.repeat(32)}`,
      }),
      ...(setup.smtpUrl && { SMTP_URL: setup.smtpUrl, MAIL_FROM: 'shop@example.com' }),
    };
    const launch = (role: string, index: number, command: string[]) =>
      startProgram(this, { name: `${name}-${role}-${index}`, command, env, ...rig.options });
    const launchAll = (role: string, length: number) => {
      const command = [...commandOf(setup.contender), role, ...args];
      return Promise.all(Array.from({ length }, (_, index) => launch(role, index + 1, command)));
    };
    const started = await Promise.all([launchAll('api', apis), launchAll('worker', workers)]);
    this.apis.push(...started[0]);
    this.workers.push(...started[1]);
    if (setup.intake) this.intake = await launch('intake', 1, ['contenders/embedded.ts', 'intake']);
    if (ours) {
      const inspector = (this.inspector = new Redis(env.REDIS_URL));
      this.adopt({ stop: async () => inspector.disconnect() });
    }
    await this.untilLanesShared();
  }

  /** Does the work the first time that it is named, and gives that result ever after. */
  once<T>(name: string, work: () => Promise<T>): Promise<T> {
    if (!this.done.has(name)) this.done.set(name, work());
    return this.done.get(name) as Promise<T>;
  }

  /** Waits for a condition in SQL. */
  async until(condition: string): Promise<void> {
    const giveUpAt = performance.now() + CONDITION_LIMIT_MS;
    while (!(await this.db.query(`select ${condition} as holds`)).rows[0].holds) {
      if (performance.now() > giveUpAt) throw new Error(`Still false: ${condition}`);
      await pause(LOOK_EVERY_MS);
    }
  }

  /** SQL that counts the parked jobs, and the stuck ones. A baseline of 0.2.0 has another table. */
  async parked(): Promise<{ all: string; stuck: string }> {
    const { rows } = await this.once('old table', () =>
      this.db.query(`select to_regclass('keylane.parked') as old`),
    );
    return rows[0].old
      ? {
          all: '(select count(*) from keylane.parked)',
          stuck: '(select count(retry_at) from keylane.parked)',
        }
      : {
          all: '(select coalesce(sum(jobs), 0) from keylane.lines)',
          stuck: '(select count(*) from keylane.waiting where stuck)',
        };
  }

  /** Stocks items whose SKUs start with a prefix that has not been used before. */
  async shelf(items: number, terms: Omit<Shelf, 'skus'>): Promise<Shelf> {
    const prefix = `sale${(this.shelves += 1)}`;
    const shelf = { skus: Array.from({ length: items }, (_, at) => `${prefix}-${at}`), ...terms };
    await stockShelf(this.db, this.books, shelf);
    return shelf;
  }

  /** Sends one request as the clients do, and gives the whole answer. */
  ask(request: Request): Promise<Answer> {
    const [api] = this.apis;
    if (this.contender.inside) return api.call('ask', request);
    return post(api.port, pathOf(request), request.body, {
      Authorization: `Bearer ${this.apiKey}`,
      Prefer: 'wait=30',
      'Idempotency-Key': request.key,
    });
  }

  /** Resolves once PostgreSQL has all that was answered. */
  async untilWritten(): Promise<void> {
    if (this.contender.writesBehind) await this.workers[0].call('untilWritten', {});
  }

  async audit(shelf: Shelf, answers: Record<string, number>): Promise<Audit> {
    await this.untilWritten();
    return checkBooks(this.db, this.books, shelf, answers);
  }

  /** Frozen, it costs the contender that runs nothing, and its compiled code stays warm. */
  freeze(): void {
    for (const child of this.children) child.signal('SIGSTOP');
  }

  async thaw(): Promise<void> {
    for (const child of this.children) child.signal('SIGCONT');
    await this.untilLanesShared();
  }

  override async stop(): Promise<void> {
    for (const child of this.children) child.signal('SIGCONT');
    await super.stop();
  }

  private get children(): Child[] {
    const all = [...this.redises, ...this.apis, ...this.workers, this.intake];
    return all.flatMap((each) => each?.child ?? []);
  }

  /** A frozen Keylane worker loses its lanes. No run starts until they are dealt out again. */
  private async untilLanesShared(): Promise<void> {
    if (!this.inspector) return;
    const roster = new Roster(this.inspector, 'keylane');
    const lanes = (await this.db.query('select from keylane.lanes')).rows.length;
    const workers = this.contender.workers ?? 1;
    const giveUpAt = performance.now() + SETTLE_LIMIT_MS;
    for (let steady = 0; steady < STEADY_LOOKS; await pause(LOOK_EVERY_MS)) {
      const shares = (await roster.members()).flatMap(({ work }) =>
        work ? [Object.keys(work.lanes)] : [],
      );
      const even = shares.length === workers && shares.every((s) => s.length < lanes / workers + 1);
      steady = even && new Set(shares.flat()).size === lanes ? steady + 1 : 0;
      if (performance.now() > giveUpAt) throw new Error(`${this.name} did not take up its lanes`);
    }
  }
}

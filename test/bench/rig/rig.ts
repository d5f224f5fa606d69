import type { LocalPostgres } from '../../../dist/services/cli/local/postgres';
import { Scratch } from '../../../dist/services/cli/local/scratch';
import { migrateDatabase } from '../../../dist/shared/engine/stores/migrate';
import { databaseVariables } from '../../../dist/shared/engine/stores/settings';
import { families } from '../../../dist/shared/features';
import { createLogger } from '../../../dist/shared/platform/logs/logger';
import { readVariables } from '../../../dist/shared/platform/settings/variables';
import type { HttpPlan } from '../load/generator';
import type { Tally } from '../load/plan';
import { Disk } from './disk';
import type { Distance } from './distance';
import { startDistance } from './distance';
import type { ByPart } from './meter';
import type { Program } from './program';
import { startProgram } from './program';
import type { Setup } from './stand';
import { Stand } from './stand';

/** Durability is PostgreSQL's default. Checkpoints are put off, so that none falls on one run. */
const POSTGRES_SETTINGS = [
  'max_connections=900',
  'shared_buffers=512MB',
  'max_wal_size=8GB',
  'checkpoint_timeout=1h',
];

/** One PostgreSQL, one load generator, and the stands, of which one at a time is awake. */
export class Rig extends Scratch {
  readonly disk = this.adopt(new Disk());
  database!: LocalPostgres;
  lanes!: number;
  private awake?: Stand;
  private generator!: Program;
  private proxy?: Distance;
  private readonly stands = new Map<string, Stand>();

  constructor(readonly options: { profileFolder?: string } = {}) {
    super();
  }

  async start(): Promise<this> {
    this.database = await this.postgres({ config: POSTGRES_SETTINGS, env: this.disk.env });
    await this.database.query('create database migrated');
    const DATABASE_URL = this.database.urlVia(this.database.options.port, 'migrated');
    const settings = readVariables(databaseVariables, { DATABASE_URL });
    await migrateDatabase(settings, families, createLogger('silent'));
    this.lanes = settings.lanes;
    this.generator = await startProgram(this, { name: 'load', command: ['load/generator.ts'] });
    return this;
  }

  async distance(): Promise<Distance> {
    return (this.proxy ??= await startDistance(this, this.database));
  }

  /** Freezes the stand that is awake, and starts or thaws this one. */
  async wake(setup: Setup): Promise<Stand> {
    const { contender, ...rest } = setup;
    const traits = Object.entries(rest)
      .filter(([, value]) => value !== undefined)
      .map(([trait, value]) => (typeof value === 'number' ? `${trait}${value}` : trait));
    const name = [contender, ...traits].join('-');
    const known = this.stands.get(name);
    if (known && known === this.awake) return known;
    this.awake?.freeze();
    const stand = (this.awake = known ?? new Stand(this, setup, name));
    this.stands.set(name, stand);
    await (known ? stand.thaw() : stand.start());
    return stand;
  }

  /** After a failure. The contender's next workload starts it afresh. */
  async discardAwake(): Promise<void> {
    const stand = this.awake;
    if (!stand) return;
    this.awake = undefined;
    this.stands.delete(stand.name);
    await stand.stop();
    await this.database.query(`drop database if exists "${stand.name}" with (force)`);
  }

  override async stop(): Promise<void> {
    await Promise.all([...this.stands.values()].map((stand) => stand.stop()));
    await super.stop();
  }

  /** Sends the load from the generator's process. */
  drive<Reply = Tally>(
    stand: Stand,
    plan: Omit<HttpPlan, 'ports' | 'apiKey'>,
    how = 'drive',
  ): Promise<Reply> {
    const ports = stand.apis.map(({ port }) => port);
    const { apiKey, contender, setup } = stand;
    const target = { ports, apiKey, operation: contender.operation, checkout: setup.checkout };
    return this.generator.call(how, { ...plan, ...target });
  }

  /** Every process that works for the stand. */
  pidsOf(stand: Stand): ByPart<number[]> {
    return {
      ...stand.pids,
      postgres: [this.database.child?.pid as number],
      load: [this.generator.child.pid],
      proxy: stand.setup.far && this.proxy ? [this.proxy.child.pid] : [],
    };
  }
}

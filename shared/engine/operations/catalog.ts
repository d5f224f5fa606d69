import { Problem } from '../../platform/input/problem';
import type { Database } from '../../platform/postgres/connect';
import { SetupError } from '../../platform/settings/variables';
import type { QueuedRequest } from '../jobs/job';
import { assertDefinition } from './definition';
import type { Operation } from './operation';
import type { TaskTerms } from './task';
import { termsOf } from './task';
import { registerVersions, SchemaVersion } from './version';

/** Every operation that this process knows, by name. */
export class Catalog {
  private readonly byName = new Map<string, Operation>();
  /** Of a user's operations. */
  private readonly ownVersions: Map<string, SchemaVersion>;
  private readonly tasks = new Map<string, TaskTerms>();
  private earlierVersions?: Map<string, string[]>;

  constructor(
    builtIn: readonly Operation[],
    readonly own: readonly Operation[],
  ) {
    for (const operation of [...builtIn, ...own]) {
      assertDefinition(operation);
      if (this.byName.has(operation.name)) {
        throw new SetupError(`The operation name ${operation.name} is already taken`);
      }
      this.byName.set(operation.name, operation);
      if ('run' in operation) this.tasks.set(operation.name, termsOf(operation));
    }
    this.ownVersions = new Map(own.map(({ name, schema }) => [name, new SchemaVersion(schema)]));
  }

  get names(): string[] {
    return [...this.byName.keys()];
  }

  /** Name to a mark of the definition, by which workers see that they differ. */
  get versions(): Record<string, string> {
    return Object.fromEntries(this.names.map((name) => [name, this.versionOf(name)?.id ?? '']));
  }

  get taskNames(): string[] {
    return [...this.tasks.keys()];
  }

  /** The operations whose keys only a worker that has them can find. */
  get namingIds(): string[] {
    return this.names.filter((name) => this.get(name)?.resolveKeys !== undefined);
  }

  get(name: string): Operation | undefined {
    return this.byName.get(name);
  }

  /** Throws a 404 for one that this process was not given. */
  find(operation: { name: string } | string): Operation {
    const name = typeof operation === 'string' ? operation : operation.name;
    const known = this.get(name);
    if (known) return known;
    throw new Problem(404, 'not_found', `The operation ${name} was not given to createKeylane.`);
  }

  /** A user's code gets copies of what it could spoil for other jobs. */
  isOwn(name: string): boolean {
    return this.ownVersions.has(name);
  }

  has(name: string): boolean {
    return this.byName.has(name);
  }

  versionOf(name: string): SchemaVersion | undefined {
    return this.ownVersions.get(name);
  }

  /** Whether this process's definition of the operation is fit for the job. */
  knows({ type, version, input }: Pick<QueuedRequest, 'type' | 'version' | 'input'>): boolean {
    if (version === undefined) return this.has(type);
    return (
      this.versionOf(type)?.understands(version, input, this.earlierVersions?.get(type) ?? []) ??
      false
    );
  }

  /** Needed once. Until then only this process's own versions are known. */
  async register(db: Database): Promise<void> {
    const ids = Object.fromEntries([...this.ownVersions].map(([name, { id }]) => [name, id]));
    if (this.own.length > 0) this.earlierVersions ??= await registerVersions(db, ids);
  }

  taskOf({ type }: { type: string }): TaskTerms | undefined {
    return this.tasks.get(type);
  }

  /** Jobs with the same ledger may share a transaction. */
  ledgerOf({ type }: { type: string }): object | undefined {
    const operation = this.get(type);
    return operation && 'ledger' in operation ? operation.ledger : undefined;
  }
}

import { Problem } from '../../platform/input/problem';
import { SetupError } from '../../platform/settings/variables';
import type { QueuedRequest } from '../jobs/job';
import { hasSameOldSchema } from '../old-formats/inputs';
import { adapt } from './adapt';
import { assertDefinition } from './definition';
import type { Operation } from './operation';
import type { TaskTerms } from './task';
import { termsOf } from './task';
import { SchemaVersion } from './version';

/** Every operation that this process knows, by name. */
export class Catalog {
  private readonly byName = new Map<string, Operation>();
  /** The version of the schema of each of the user's own operations. */
  private readonly ownVersions = new Map<string, SchemaVersion>();
  private readonly tasks = new Map<string, TaskTerms>();

  constructor(readonly own: readonly Operation[]) {
    this.add(own);
    for (const { name, schema } of own) this.ownVersions.set(name, new SchemaVersion(schema));
  }

  /**
   * Adds operations. Features add theirs after construction, because they need the catalog to define them.
   */
  add(operations: readonly Operation[]): void {
    for (const operation of operations) {
      assertDefinition(operation);
      if (this.byName.has(operation.name)) {
        throw new SetupError(`The operation name ${operation.name} is already taken`);
      }
      this.byName.set(operation.name, operation);
      if ('run' in operation) this.tasks.set(operation.name, termsOf(operation));
    }
  }

  get names(): string[] {
    return [...this.byName.keys()];
  }

  /** A user's operation may have had an `onFailure` before a deploy, so it counts even without one. */
  get withNotices(): string[] {
    return this.names.filter((name) => this.isOwn(name) || this.get(name)?.onFailure !== undefined);
  }

  /** Maps each operation's name to the version of its schema, so that workers can see where they differ. */
  get versions(): Record<string, string> {
    return Object.fromEntries(this.names.map((name) => [name, this.versionOf(name)?.id ?? '']));
  }

  /**
   * The operations that have a schedule, sorted by name. Every worker then locks their rows in
   * `keylane.schedules` in the same order.
   */
  get scheduled(): Operation[] {
    return this.names
      .sort()
      .flatMap((name) => (this.get(name)?.schedule ? (this.get(name) as Operation) : []));
  }

  /**
   * The operations whose jobs name only an id. Only a worker that has the operation can look up their keys.
   */
  get namingIds(): string[] {
    return this.names.filter((name) => this.get(name)?.resolveKeys !== undefined);
  }

  get(name: string): Operation | undefined {
    return this.byName.get(name);
  }

  /** Like `get`, but throws a 404 if this process was not given the operation. */
  find(operation: { name: string } | string): Operation {
    const name = typeof operation === 'string' ? operation : operation.name;
    const known = this.get(name);
    if (known) return known;
    throw new Problem(404, 'not_found', `The operation ${name} was not given to createKeylane.`);
  }

  /**
   * Whether the operation is the user's own, and not built in. A user's code gets copies of any data that
   * it could spoil for other jobs.
   */
  isOwn(name: string): boolean {
    return this.ownVersions.has(name);
  }

  has(name: string): boolean {
    return this.byName.has(name);
  }

  versionOf(name: string): SchemaVersion | undefined {
    return this.ownVersions.get(name);
  }

  /** Whether this process has the job's operation, with the very schema that accepted the job. */
  knows(request: Pick<QueuedRequest, 'type' | 'version'>): boolean {
    const schema = this.versionOf(request.type);
    if (!schema) return this.has(request.type);
    return request.version?.startsWith(schema.id) || hasSameOldSchema(request, schema);
  }

  /** The job as this process's definition can run it, or undefined if it cannot. */
  async adapt<Request extends QueuedRequest>(request: Request): Promise<Request | undefined> {
    if (this.knows(request)) return request;
    const [operation, schema] = [this.get(request.type), this.versionOf(request.type)];
    return operation && schema && adapt(operation, schema, request);
  }

  taskOf({ type }: { type: string }): TaskTerms | undefined {
    return this.tasks.get(type);
  }

  hasAfterCommit({ type }: { type: string }): boolean {
    return this.get(type)?.afterCommit !== undefined;
  }

  /** Jobs with the same ledger may share a transaction. */
  ledgerOf({ type }: { type: string }): object | undefined {
    const operation = this.get(type);
    return operation && 'ledger' in operation ? operation.ledger : undefined;
  }
}

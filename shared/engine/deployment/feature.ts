import type { Statement } from '../../platform/postgres/connect';
import type { VariableTable } from '../../platform/settings/variables';
import type { Check } from '../audit/check';
import type { LossHandler } from '../binding/loss';
import type { AdminCall } from '../endpoints/admin-call';
import type { Endpoint, Reply } from '../endpoints/endpoint';
import type { Eraser } from '../erasure/eraser';
import type { Dispatcher } from '../intake/dispatcher';
import type { EngineParts } from '../membership/parts';
import type { NewGauge } from '../metrics/state';
import type { Catalog } from '../operations/catalog';
import type { EventType } from '../operations/event-types';
import type { DecidedJob, Operation } from '../operations/operation';
import type { Family } from '../routing/lanes';
import { defaultFamily } from '../routing/lanes';
import type { Sweep } from '../schedules/sweeps';

/** What the engine gives a feature. `Own` is the settings that the feature reads. */
export interface FeatureParts<Own = unknown> extends EngineParts<Own> {
  dispatcher: Dispatcher;
  /** Fires when the process leaves the deployment, so that a feature can close what it has opened. */
  closed: AbortSignal;
}

/** What someone has typed into the console's search. */
export interface Sought {
  text: string;
  /** The id in the text, if it holds one that Keylane issued. */
  id?: string;
}

/**
 * What a feature's search found. `misses` say why nothing was found, and are shown only if no feature has a
 * match.
 */
export interface Found {
  matches: { kind: string; id: string; summary: string }[];
  notes: string[];
  misses: string[];
}

/** All that the engine knows of a feature. */
export interface Feature<Own = unknown> extends LossHandler {
  /** The name by which the setting `features` chooses this feature. */
  name: string;
  /** Features that run whenever this one does. */
  needs?: Feature<never>[];
  variables?: VariableTable;
  /** Throws a SetupError if settings that are each valid do not fit together. */
  assertSettings?(settings: Own): void;
  /** The family whose lanes take the feature's jobs. Features may share a family. */
  family?: Family;
  operations?(parts: FeatureParts<Own>): Operation[];
  endpoints?(parts: FeatureParts<Own>): Endpoint[];
  /** The events that the feature's operations emit, by type, for the API reference. */
  events?: Record<string, EventType>;
  /** Writes that commit with a batch, such as its events. */
  recordBatch?(settings: Own, decided: DecidedJob[], operations: Catalog): Statement[];
  /**
   * Wraps each admin request that changes something, except a request to an operation's own route. Calling
   * `answer` runs the route.
   */
  aroundAdminCall?(
    parts: FeatureParts<Own>,
    call: AdminCall,
    answer: () => Promise<Reply>,
  ): Promise<Reply>;
  sweeps?: Sweep<FeatureParts<Own>>[];
  /** How a person is erased from the feature's tables. */
  erasure?: Eraser<FeatureParts<Own>>;
  /** Finds what a text names, for the search of the console. */
  search?(parts: FeatureParts<Own>, sought: Sought): Promise<Partial<Found>>;
  /**
   * Queries that select the `id` of the feature's rows, newest first. The console uses them to find a row
   * by the last digits of its id.
   */
  newestIds?: string[];
  /** Gives the feature's fields of the console's overview, which shows what needs attention. */
  troubles?(parts: FeatureParts<Own>): Promise<object>;
  /** Adds the feature's gauges to a Prometheus scrape. */
  measure?(parts: FeatureParts<Own>, gauge: NewGauge): Promise<void>;
  checks?: Check[];
}

/** The families that have lanes. */
export function familiesOf(users: readonly { family?: Family }[]): Family[] {
  const families = new Set([...users.flatMap(({ family }) => family ?? []), defaultFamily]);
  return [...families].filter(({ laneless }) => !laneless);
}

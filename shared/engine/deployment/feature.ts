import type { Statement } from '../../platform/postgres/connect';
import type { VariableTable } from '../../platform/settings/variables';
import type { Check } from '../audit/check';
import type { LossHandler } from '../binding/loss';
import type { RecordingParts } from '../endings/decisions';
import type { AdminCall } from '../endpoints/admin-call';
import type { Endpoint, Reply } from '../endpoints/endpoint';
import type { Eraser } from '../erasure/eraser';
import type { Dispatcher } from '../intake/dispatcher';
import type { Activity } from '../jobs/activity';
import type { Presence } from '../membership/presence';
import type { NewGauge } from '../metrics/state';
import type { Catalog } from '../operations/catalog';
import type { EventType } from '../operations/event-types';
import type { DecidedJob, Operation } from '../operations/operation';
import type { Family } from '../routing/lanes';
import { defaultFamily } from '../routing/lanes';
import type { Sweep } from '../schedules/sweeps';
import type { Stores } from '../stores/stores';

/** What the engine gives a feature. `Own` is the settings that the feature reads. */
export interface FeatureParts<Own = unknown> extends Stores<Own>, RecordingParts {
  presence: Presence;
  dispatcher: Dispatcher;
  activity: Activity;
  /** Fires when the process leaves the deployment, so that a feature can close what it has opened. */
  closed: AbortSignal;
}

export interface Sought {
  text: string;
  /** The id in the text, if it holds one that Keylane issued. */
  id?: string;
}

/** What a search found. `misses` are told only if no feature finds anything. */
export interface Found {
  matches: { kind: string; id: string; summary: string }[];
  notes: string[];
  misses: string[];
}

/** All that the engine knows of a feature. */
export interface Feature<Own = unknown> extends LossHandler {
  /** As the setting `features` names it. */
  name: string;
  /** Features that run whenever this one does. */
  needs?: Feature<never>[];
  variables?: VariableTable;
  /** Throws a SetupError if settings that are each valid do not fit together. */
  assertSettings?(settings: Own): void;
  /** Where its jobs go. Features may share a family. */
  family?: Family;
  operations?(parts: FeatureParts<Own>): Operation[];
  endpoints?(parts: FeatureParts<Own>): Endpoint[];
  /** By type, the events that its operations give, for the API reference. */
  events?: Record<string, EventType>;
  /** Writes that commit with a batch, such as its events. */
  recordBatch?(settings: Own, decided: DecidedJob[], operations: Catalog): Statement[];
  /** Stands around each admin request that changes something and is not an operation's own route. */
  aroundAdminCall?(
    parts: FeatureParts<Own>,
    call: AdminCall,
    answer: () => Promise<Reply>,
  ): Promise<Reply>;
  sweeps?: Sweep<FeatureParts<Own>>[];
  /** How a person is erased from its tables. */
  erasure?: Eraser<FeatureParts<Own>>;
  /** Finds what a text names, for the search of the console. */
  search?(parts: FeatureParts<Own>, sought: Sought): Promise<Partial<Found>>;
  /** Statements that give the `id` of its things, newest first, for a search by the end of an id. */
  newestIds?: string[];
  /** Gives its fields of the overview, by which the console shows what needs attention. */
  troubles?(parts: FeatureParts<Own>): Promise<object>;
  /** Adds its gauges to a scrape. */
  measure?(parts: FeatureParts<Own>, gauge: NewGauge): Promise<void>;
  checks?: Check[];
}

/** The families that have lanes. */
export function familiesOf(users: readonly { family?: Family }[]): Family[] {
  const families = new Set([...users.flatMap(({ family }) => family ?? []), defaultFamily]);
  return [...families].filter(({ laneless }) => !laneless);
}

import type { Statement } from '../../platform/postgres/connect';
import type { Activity } from '../jobs/activity';
import type { Catalog } from '../operations/catalog';
import type { DecidedJob } from '../operations/operation';
import type { Stores } from '../stores/stores';
import type { Presence } from './presence';

/** What the engine of one process is made of. `Own` is the settings that a feature reads besides the engine's. */
export interface EngineParts<Own = unknown> extends Stores<Own> {
  presence: Presence;
  operations: Catalog;
  activity: Activity;
  /** Gives the features' writes that commit with these jobs, such as their events. */
  recordBatch(decided: DecidedJob[]): Statement[];
}

import type { Feature } from '../engine/deployment/feature';
import { familiesOf } from '../engine/deployment/feature';
import type { EngineSettings } from '../engine/stores/settings';
import { engineVariables } from '../engine/stores/settings';
import type { Environment, VariableTable } from '../platform/settings/variables';
import { readVariables } from '../platform/settings/variables';
import { adminTrailFeature } from './admin-trail/feature';
import { deliveriesFeature } from './deliveries/feature';
import { erasureFeature } from './erasure/feature';
import { eventsFeature } from './events/feature';
import { shopFeature } from './shop/feature';
import { verificationFeature } from './verification/feature';
import { webhooksFeature } from './webhooks/feature';

/** Every feature. Routes are tried in this order, so the one that a crowd calls comes first. */
export const features = [
  shopFeature,
  verificationFeature,
  eventsFeature,
  deliveriesFeature,
  webhooksFeature,
  adminTrailFeature,
  erasureFeature,
] as const;

export const families = familiesOf(features);

export const checks = features.flatMap((feature) => feature.checks ?? []);

type SettingsOf<List> = List extends readonly [Feature<infer Own>, ...infer Rest]
  ? Own & SettingsOf<Rest>
  : unknown;

export type Settings = EngineSettings & SettingsOf<typeof features>;

export const variables = features.reduce<VariableTable>(
  (all, feature) => ({ ...all, ...feature.variables }),
  engineVariables,
);

export function readSettings(env: Environment, overrides: Partial<Settings> = {}): Settings {
  const settings = readVariables(variables, env, overrides) as Settings;
  for (const feature of features) feature.assertSettings?.(settings);
  return settings;
}

import type { Feature } from '../engine/deployment/feature';
import { familiesOf } from '../engine/deployment/feature';
import type { EngineSettings } from '../engine/stores/settings';
import { engineVariables } from '../engine/stores/settings';
import type { Environment, ValuesOf, VariableTable } from '../platform/settings/variables';
import { choice, list, readVariables, variable } from '../platform/settings/variables';
import { adminTrailFeature } from './admin-trail/feature';
import { deliveriesFeature } from './deliveries/feature';
import { erasureFeature } from './erasure/feature';
import { eventsFeature } from './events/feature';
import { shopFeature } from './shop/feature';
import { verificationFeature } from './verification/feature';
import { watchesFeature } from './watches/feature';
import { webhooksFeature } from './webhooks/feature';

/**
 * Routes are tried in this order, so the one that a crowd calls comes first. A person is erased in
 * this order too, so a table comes before those that are copied from it.
 */
const storing = [
  shopFeature,
  watchesFeature,
  verificationFeature,
  adminTrailFeature,
  eventsFeature,
  webhooksFeature,
  deliveriesFeature,
] as const;

/** Every built-in feature. */
export const features = [...storing, erasureFeature(storing)] as const;

export const families = familiesOf(features);

export const checks = features.flatMap((feature) => feature.checks ?? []);

const NAMES = features.map(({ name }) => name);

const featureNames = list(choice(['all', 'none', ...NAMES]))
  .refine(
    (names) => !names.includes('none') || names.length === 1,
    'must not name a feature beside none',
  )
  .transform((names) =>
    names.length === 0 || names.includes('all') ? NAMES : names.filter((name) => name !== 'none'),
  );

const choiceVariables = { features: variable('KEYLANE_FEATURES', featureNames) };

type SettingsOf<List> = List extends readonly [Feature<infer Own>, ...infer Rest]
  ? Own & SettingsOf<Rest>
  : unknown;

export type Settings = EngineSettings &
  ValuesOf<typeof choiceVariables> &
  SettingsOf<typeof features>;

export const variables = features.reduce<VariableTable>(
  (all, feature) => ({ ...all, ...feature.variables }),
  {
    ...engineVariables,
    ...choiceVariables,
  },
);

/** The features that the settings name, those that they need, and the user's own. */
export function chosenFeatures(
  settings: Pick<Settings, 'features'>,
  own: readonly Feature[] = [],
): Feature[] {
  const named = [...features.filter(({ name }) => settings.features.includes(name)), ...own];
  const chosen = new Set(named.flatMap((feature) => [feature, ...(feature.needs ?? [])]));
  const all = [...storing, ...own];
  return [...features.filter((feature) => chosen.has(feature)), ...own].map((feature) =>
    feature.name === 'erasure' ? erasureFeature(all) : feature,
  );
}

export function readSettings(env: Environment, overrides: Partial<Settings> = {}): Settings {
  // An empty value would read as one that is not set, which means all.
  const none = overrides.features?.length === 0 && { features: ['none'] };
  const settings = readVariables(variables, env, { ...overrides, ...none }) as Settings;
  for (const feature of chosenFeatures(settings)) feature.assertSettings?.(settings);
  return settings;
}

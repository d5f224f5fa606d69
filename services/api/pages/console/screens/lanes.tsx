import type { JSX } from 'preact';
import type { LaneStatus } from '../../../../../shared/engine/lanes/status';
import { openForm } from '../changes/form';
import { linkTo } from '../data/address';
import { path, post } from '../data/api';
import { count, duration } from '../data/format';
import type { Health } from '../data/health';
import { Screen } from '../parts/layout';
import type { Column } from '../parts/table';
import { Table } from '../parts/table';
import type { Tone } from '../parts/text';
import { Action, Name } from '../parts/text';

const EFFECTS = {
  Pause: 'Requests are still accepted, and wait in order until you resume.',
  Resume: 'The jobs that have waited are decided, in order.',
};

/** Of one lane, or all. It asks first, since another admin may just have turned the button round. */
export function openLaneSwitch(verb: keyof typeof EFFECTS, lane?: string): void {
  const which = lane ?? 'all lanes';
  const route = `${lane ? path`lanes/${lane}` : 'lanes'}/${verb.toLowerCase()}`;
  openForm({
    title: `${verb} ${which}`,
    explanation: EFFECTS[verb],
    verb,
    danger: verb === 'Pause',
    prepare: () => () => post(route).then(() => ({ state: 'done', text: `${verb}d ${which}.` })),
  });
}

function stateOf({ paused, owner, breaker, blockedBy }: LaneStatus): [Tone, string] {
  if (paused) return ['warn', 'paused'];
  if (!owner) return ['bad', 'no owner'];
  if (breaker !== 'closed') return ['bad', `breaker ${breaker}`];
  // A pause is kept in PostgreSQL.
  if (paused === null) return ['plain', 'unknown'];
  return blockedBy ? ['warn', 'stuck key'] : ['good', 'running'];
}

export function LaneState(lane: LaneStatus): JSX.Element {
  const [tone, words] = stateOf(lane);
  return <span class={`key ${tone}`}>{words}</span>;
}

const COLUMNS: Column<LaneStatus>[] = [
  { title: 'Lane', width: 150, cell: ({ name }) => name },
  { title: 'State', width: 140, cell: (lane) => <LaneState {...lane} /> },
  { title: 'Waiting', kind: 'number', width: 90, cell: ({ depth }) => count(depth) },
  {
    title: 'Oldest',
    kind: 'number',
    width: 90,
    cell: ({ depth, oldestAgeMs }) => (depth > 0 ? duration(oldestAgeMs) : '–'),
  },
  { title: 'Owner', width: 190, cell: ({ owner }) => <Name of={owner} /> },
  {
    title: 'Stuck key',
    kind: 'prose',
    cell: ({ blockedBy }) =>
      blockedBy && (
        <a href={linkTo('jobs', blockedBy.jobId)}>
          <Name of={`${blockedBy.key}: ${blockedBy.error}`} />
        </a>
      ),
  },
  {
    width: 100,
    cell({ name, paused }) {
      const verb = paused ? 'Resume' : 'Pause';
      return (
        <Action on={name} run={() => openLaneSwitch(verb, name)}>
          {verb}
        </Action>
      );
    },
  },
];

export function LanesScreen({ health: { overview } }: { health: Health }): JSX.Element {
  return (
    <Screen title="Lanes">
      <div class="card">
        {overview?.lanes ? (
          <Table columns={COLUMNS} rows={overview.lanes} keyOf={({ name }) => name} />
        ) : (
          <p class="empty">
            {overview ? 'The lanes cannot be read while Redis is unavailable.' : 'Loading…'}
          </p>
        )}
      </div>
    </Screen>
  );
}

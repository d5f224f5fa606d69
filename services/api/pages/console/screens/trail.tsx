import type { JSX } from 'preact';
import type { AdminChangeView } from '../../../../../shared/features/admin-trail/routes';
import type { Address } from '../data/address';
import { linkTo } from '../data/address';
import { withQuery } from '../data/api';
import { fieldsText } from '../data/format';
import { FilterBox, Screen } from '../parts/layout';
import { List } from '../parts/list';
import type { Column } from '../parts/table';
import { Key, Name, Pill, Status, Time } from '../parts/text';

const COLUMNS: Column<AdminChangeView>[] = [
  { title: 'When', width: 136, cell: ({ at }) => <Time at={at} /> },
  { title: 'Who', width: 140, cell: ({ actor }) => <Name of={actor} /> },
  {
    title: 'Did',
    width: 190,
    kind: 'prose',
    cell: ({ action, jobId }) => (jobId ? <a href={linkTo('jobs', jobId)}>{action}</a> : action),
  },
  { title: 'To', width: 170, cell: ({ key }) => key && <Key of={key} /> },
  { title: 'With', kind: 'prose', cell: ({ input }) => <Name of={fieldsText(input)} /> },
  {
    title: 'Outcome',
    width: 170,
    kind: 'prose',
    cell: ({ status, reason }) => (
      <>
        {status === 'rejected' ? <Pill tone="warn">did nothing</Pill> : <Status of={status} />}{' '}
        {reason}
      </>
    ),
  },
];

export function TrailScreen({ filter: { actor, key } }: Address): JSX.Element {
  return (
    <Screen title="Admin trail">
      <div class="card">
        <header>
          <div class="actions">
            <FilterBox filter="actor" label="Who: a key's name" />
            <FilterBox filter="key" label="To: such as item:poster" />
          </div>
        </header>
        <List
          of="changes"
          route={withQuery('admin-changes', { actor, key })}
          none={actor || key ? 'No change matches.' : 'No admin has changed anything yet.'}
          columns={COLUMNS}
          keyOf={({ id }) => id}
        />
      </div>
    </Screen>
  );
}

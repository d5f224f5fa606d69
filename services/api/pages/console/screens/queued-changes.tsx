import type { JSX } from 'preact';
import type { Page } from '../../../../../shared/platform/input/paging';
import type { QueuedChange } from '../../../console/queued-changes';
import { get, withQuery } from '../data/api';
import { fieldsText } from '../data/format';
import { useLive } from '../data/live';
import { Card } from '../parts/layout';
import type { Column } from '../parts/table';
import { Table } from '../parts/table';
import { Action, Name, Time, TypeLink } from '../parts/text';
import { jobName, openCancel } from './jobs/forms';

const COLUMNS: Column<QueuedChange>[] = [
  { title: 'Change', width: 160, cell: (change) => <TypeLink {...change} /> },
  { title: 'With', kind: 'prose', cell: ({ input }) => <Name of={fieldsText(input)} /> },
  { title: 'Who', width: 150, cell: ({ actor }) => <Name of={actor} /> },
  { title: 'Accepted', width: 140, cell: ({ acceptedAt }) => <Time at={acceptedAt} /> },
  {
    width: 100,
    cell: (change) => (
      <Action on={jobName(change)} run={() => openCancel(change)}>
        Cancel
      </Action>
    ),
  },
];

const routeOf = (key: string): string => withQuery('queued-changes', { key });

/** Shows nothing while no change waits. `of` is a job's key, such as `item:poster`. */
export function QueuedChanges({ of }: { of: string }): JSX.Element | false {
  const changes = useLive<Page<QueuedChange>>(routeOf(of)).data?.data ?? [];
  return (
    changes.length > 0 && (
      <Card title="Queued changes">
        <p class="quiet">
          These are not applied yet, so the figures on this page do not show them.
        </p>
        <Table columns={COLUMNS} rows={changes} keyOf={({ id }) => id} />
      </Card>
    )
  );
}

/** The rules as they will be once the queued changes of this type are applied, and a sentence that says so. */
export async function afterQueuedChanges<Rules extends object>(
  rules: Rules,
  { key, type }: Pick<QueuedChange, 'key' | 'type'>,
): Promise<[rules: Rules, note: string]> {
  // Without the list the form still works, since it sends every field that was typed in.
  const page = await get<Page<QueuedChange>>(routeOf(key)).catch(() => undefined);
  const inputs = page?.data.flatMap((change) => (change.type === type ? [change.input] : [])) ?? [];
  const note = inputs.length > 0 ? 'These values include changes that are still queued.' : '';
  return [Object.assign({}, rules, ...inputs) as Rules, note];
}

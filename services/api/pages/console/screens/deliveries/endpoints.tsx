import type { JSX } from 'preact';
import type { WebhookView } from '../../../../../../shared/features/webhooks/routes';
import { openForm } from '../../changes/form';
import { call, path, unless } from '../../data/api';
import { count } from '../../data/format';
import { Card } from '../../parts/layout';
import { List } from '../../parts/list';
import type { Column } from '../../parts/table';
import { Action, Name, Pill } from '../../parts/text';

function openRemoval(name: string): void {
  openForm({
    title: `Remove the endpoint ${name}`,
    explanation:
      'Its place in the event log is forgotten, and its queued and failed webhooks are never sent.',
    verb: 'Remove',
    danger: true,
    prepare: () => async () => {
      const removed = await call('DELETE', path`webhooks/${name}`).catch(unless(404));
      return { state: 'done', text: removed ? 'It is removed.' : 'It had been removed already.' };
    },
  });
}

const COLUMNS: Column<WebhookView>[] = [
  { title: 'Name', width: 160, cell: ({ name }) => <Name of={name} /> },
  { title: 'Events behind', width: 130, cell: ({ behind }) => count(behind) },
  { title: 'URL', kind: 'prose', cell: ({ target }) => <Name of={target} /> },
  {
    width: 250,
    cell: ({ name, unused }) =>
      unused && (
        <>
          <Pill tone="plain">no worker has it</Pill>
          <Action on={name} run={() => openRemoval(name)}>
            Remove
          </Action>
        </>
      ),
  },
];

export function Endpoints(): JSX.Element {
  return (
    <Card title="Webhook endpoints">
      <List
        of="endpoints"
        route="webhooks"
        none="No worker has been given an endpoint."
        columns={COLUMNS}
        keyOf={({ name }) => name}
      />
    </Card>
  );
}

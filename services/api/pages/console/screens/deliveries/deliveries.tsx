import type { JSX } from 'preact';
import type { DeliveryView } from '../../../../../../shared/features/deliveries/schemas';
import type { WebhookView } from '../../../../../../shared/features/webhooks/routes';
import type { Address } from '../../data/address';
import { linkTo } from '../../data/address';
import { hasFeature, path, withQuery } from '../../data/api';
import { count, plural } from '../../data/format';
import { STRANDED } from '../../data/health';
import { useLive } from '../../data/live';
import { Card, Facts, Loaded, Screen, Tabs } from '../../parts/layout';
import { List } from '../../parts/list';
import type { Column } from '../../parts/table';
import { Action, IdLink, Name, Pill, Status, Time } from '../../parts/text';
import { deliveryName, openResendAll, resend, subjectOf } from './resend';

const TABS = {
  '': 'Not delivered',
  queued: 'Queued',
  failed: 'Failed',
  expired: 'Expired',
  sent: 'Sent',
  all: 'All',
};

function State({ status, error, stranded }: DeliveryView): JSX.Element {
  if (stranded) return <Pill tone="bad">stranded</Pill>;
  return status === 'queued' && error ? <Pill tone="warn">retrying</Pill> : <Status of={status} />;
}

function reasonOf({ error, stranded, attempts }: DeliveryView): string | null {
  if (stranded) return STRANDED;
  return error && attempts > 0 ? `${error} (${plural(attempts, 'try', 'tries')})` : error;
}

function Resend(delivery: DeliveryView): JSX.Element | false {
  return (
    delivery.status === 'failed' && (
      <Action on={deliveryName(delivery)} run={() => resend(delivery)}>
        Resend
      </Action>
    )
  );
}

export const DELIVERY_COLUMNS: Column<DeliveryView>[] = [
  {
    title: 'What',
    width: 160,
    cell: (delivery) => (
      <a href={linkTo('deliveries', delivery.id)}>
        <Name of={subjectOf(delivery)} />
      </a>
    ),
  },
  { title: 'Status', width: 96, cell: (delivery) => <State {...delivery} /> },
  { title: 'To', kind: 'prose', cell: ({ target }) => <Name of={target} /> },
  { title: 'Reason', kind: 'prose', cell: (delivery) => <Name of={reasonOf(delivery)} /> },
  { title: 'Job', width: 100, cell: ({ jobId }) => <IdLink screen="jobs" id={jobId} /> },
  { title: 'Queued', width: 136, cell: ({ createdAt }) => <Time at={createdAt} /> },
  { width: 92, cell: (delivery) => <Resend {...delivery} /> },
];

const ENDPOINT_COLUMNS: Column<WebhookView>[] = [
  { title: 'Name', width: 160, cell: ({ name }) => <Name of={name} /> },
  { title: 'Events behind', width: 130, cell: ({ behind }) => count(behind) },
  { title: 'URL', kind: 'prose', cell: ({ target }) => <Name of={target} /> },
];

export function DeliveryList({
  filter,
  none,
}: {
  filter: Address['filter'];
  none: string;
}): JSX.Element {
  return (
    <List
      of="deliveries"
      route={withQuery('deliveries', filter)}
      none={none}
      columns={DELIVERY_COLUMNS}
      keyOf={({ id }) => id}
    />
  );
}

export function DeliveriesScreen({ filter: { status = 'undelivered' } }: Address): JSX.Element {
  const which = status === 'all' ? undefined : status;
  return (
    <Screen title="Deliveries" actions={<Action run={openResendAll}>Resend all failed</Action>}>
      <div class="card">
        <header>
          <Tabs filter="status" options={TABS} />
        </header>
        <DeliveryList
          filter={{ status: which }}
          none={`There are no ${which ?? ''} emails, SMS or webhooks.`}
        />
      </div>
      {hasFeature('webhooks') && (
        <Card title="Webhook endpoints">
          <List
            of="endpoints"
            route="webhooks"
            none="No worker has been given an endpoint."
            columns={ENDPOINT_COLUMNS}
            keyOf={({ name }) => name}
          />
        </Card>
      )}
    </Screen>
  );
}

export function DeliveryScreen({ id }: { id: string }): JSX.Element {
  const live = useLive<DeliveryView>(path`deliveries/${id}`);
  const { data } = live;
  return (
    <Screen
      kind="Delivery"
      title={id}
      badge={data && <State {...data} />}
      actions={data && <Resend {...data} />}
    >
      <Loaded live={live}>
        {(delivery) => (
          <Card title="Details">
            <Facts
              of={{
                What: <Name of={subjectOf(delivery)} />,
                To: <Name of={delivery.target} />,
                Job: <IdLink screen="jobs" id={delivery.jobId} />,
                Reason: reasonOf(delivery),
                Queued: <Time at={delivery.createdAt} />,
                Finished: delivery.finishedAt && <Time at={delivery.finishedAt} />,
              }}
            />
          </Card>
        )}
      </Loaded>
    </Screen>
  );
}

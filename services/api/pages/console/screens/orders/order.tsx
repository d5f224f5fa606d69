import type { JSX } from 'preact';
import type {
  OrderLine,
  OrderView,
} from '../../../../../../shared/features/shop/inventory/schemas';
import { path } from '../../data/api';
import { count, unitName } from '../../data/format';
import { useLive } from '../../data/live';
import { seatsText } from '../../data/seats';
import { Card, Facts, Loaded, Screen } from '../../parts/layout';
import type { Column } from '../../parts/table';
import { Table } from '../../parts/table';
import { Json, Name, NameLink, Status, Time } from '../../parts/text';
import { OrderActions } from './orders';

const COLUMNS: Column<OrderLine>[] = [
  { title: 'SKU', cell: ({ sku }) => <NameLink screen="items" id={sku} /> },
  { title: 'Variant', cell: ({ variant }) => <Name of={variant} /> },
  { title: 'Bought', kind: 'number', width: 110, cell: ({ quantity }) => count(quantity) },
  { title: 'Returned', kind: 'number', width: 110, cell: ({ returned = 0 }) => count(returned) },
];

const SEAT_COLUMNS: Column<OrderLine>[] = [
  { title: 'Seats', kind: 'prose', cell: ({ seats }) => <Name of={seatsText(seats)} /> },
  {
    title: 'Returned seats',
    kind: 'prose',
    cell: ({ returnedSeats }) => <Name of={seatsText(returnedSeats)} />,
  },
];

function Order({ order }: { order: OrderView }): JSX.Element {
  const { userId, coupon, status, expiresAt, confirmedAt, cancelledAt, expiredAt, metadata } =
    order;
  const isSeated = order.lines.some(({ seats, returnedSeats }) => seats ?? returnedSeats);
  return (
    <>
      <Card title="Details">
        <Facts
          of={{
            User: <NameLink screen="users" id={userId} />,
            Coupon: coupon && <NameLink screen="coupons" id={coupon} />,
            References: order.references
              ?.map(({ request, reference }) => `${reference} (${request})`)
              .join(', '),
            Placed: <Time at={order.createdAt} />,
            'Held until': status === 'held' && <Time at={expiresAt} />,
            Confirmed: confirmedAt && <Time at={confirmedAt} />,
            Cancelled: cancelledAt && <Time at={cancelledAt} />,
            Expired: expiredAt && <Time at={expiredAt} />,
          }}
        />
      </Card>
      <Card title="Lines">
        <Table
          columns={isSeated ? [...COLUMNS, ...SEAT_COLUMNS] : COLUMNS}
          rows={order.lines}
          keyOf={unitName}
        />
      </Card>
      {metadata && (
        <Card title="Metadata">
          <Json of={metadata} />
        </Card>
      )}
    </>
  );
}

export function OrderScreen({ id }: { id: string }): JSX.Element {
  const live = useLive<OrderView>(path`orders/${id}`);
  const order = live.data;
  return (
    <Screen
      kind="Order"
      title={id}
      badge={order && <Status of={order.status} />}
      actions={order && <OrderActions order={order} />}
    >
      <Loaded live={live}>{(order) => <Order order={order} />}</Loaded>
    </Screen>
  );
}

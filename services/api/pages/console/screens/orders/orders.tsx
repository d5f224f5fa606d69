import type { JSX } from 'preact';
import type { OrderView } from '../../../../../../shared/features/shop/inventory/schemas';
import type { Address } from '../../data/address';
import { withQuery } from '../../data/api';
import { FilterBox, Screen, Tabs } from '../../parts/layout';
import { List } from '../../parts/list';
import type { Column } from '../../parts/table';
import { Action, IdLink, Name, NameLink, Status, Time } from '../../parts/text';
import { linesText, openCancel, openReturn, orderName, takesReturns } from './forms';

const STATUSES = {
  '': 'All',
  held: 'Held',
  confirmed: 'Confirmed',
  cancelled: 'Cancelled',
  expired: 'Expired',
};

export function OrderActions({ order }: { order: OrderView }): JSX.Element {
  const { status } = order;
  const on = orderName(order);
  return (
    <>
      {takesReturns(order) && (
        <Action on={`units of ${on}`} run={() => openReturn(order)}>
          Return
        </Action>
      )}
      {(status === 'held' || status === 'confirmed') && (
        <Action on={on} run={() => openCancel(order, status)}>
          Cancel
        </Action>
      )}
    </>
  );
}

const COLUMNS: Column<OrderView>[] = [
  { title: 'Order', width: 104, cell: ({ id }) => <IdLink screen="orders" id={id} /> },
  { title: 'Status', width: 104, cell: ({ status }) => <Status of={status} /> },
  { title: 'User', cell: ({ userId }) => <NameLink screen="users" id={userId} /> },
  { title: 'Placed', width: 150, cell: ({ createdAt }) => <Time at={createdAt} /> },
  { title: 'Lines', kind: 'prose', cell: ({ lines }) => <Name of={linesText(lines)} /> },
  { width: 170, cell: (order) => <OrderActions order={order} /> },
];

export function OrderList({
  filter,
  pageSize,
}: {
  filter: Address['filter'];
  pageSize?: number;
}): JSX.Element {
  const { userId, sku, status } = filter;
  const whose = [userId && ` of the user “${userId}”`, sku && ` for the SKU “${sku}”`];
  return (
    <List
      of="orders"
      route={withQuery('latest-orders', { userId, sku, status })}
      none={`There are no ${status ?? ''} orders${whose.filter(Boolean).join('')}.`}
      pageSize={pageSize}
      columns={COLUMNS}
      keyOf={({ id }) => id}
    />
  );
}

export function OrdersScreen({ filter }: Address): JSX.Element {
  return (
    <Screen title="Orders">
      <div class="card">
        <header>
          <Tabs filter="status" options={STATUSES} />
          <div class="actions">
            <FilterBox filter="userId" label="Whole user id" />
            <FilterBox filter="sku" label="Whole SKU" />
          </div>
        </header>
        <OrderList filter={filter} />
      </div>
    </Screen>
  );
}

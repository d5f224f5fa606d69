import type { JSX } from 'preact';
import type { UserClaim } from '../../../../../shared/features/shop/coupons/schemas';
import type { EntryView } from '../../../../../shared/features/shop/waitlist/schemas';
import { withQuery } from '../data/api';
import { Card, Screen } from '../parts/layout';
import { List } from '../parts/list';
import type { Column } from '../parts/table';
import { NameLink } from '../parts/text';
import { CLAIM_COLUMNS, RANK_COLUMN } from './coupons/coupon';
import { ENTRY_COLUMNS } from './items/waitlist';
import { OrderList } from './orders/orders';

const COUPON_COLUMNS: Column<UserClaim>[] = [
  { title: 'Code', cell: ({ code }) => <NameLink screen="coupons" id={code} /> },
  RANK_COLUMN,
  ...CLAIM_COLUMNS,
];

const WAITLIST_COLUMNS: Column<EntryView>[] = [
  { title: 'Item', kind: 'prose', cell: ({ sku }) => <NameLink screen="items" id={sku} /> },
  ...ENTRY_COLUMNS,
];

export function UserScreen({ id: userId }: { id: string }): JSX.Element {
  return (
    <Screen kind="User" title={userId}>
      <Card title="Orders">
        <OrderList filter={{ userId }} pageSize={10} />
      </Card>
      <Card title="Coupons">
        <List
          of="coupons"
          route={withQuery('claims', { userId })}
          none="This user has claimed no coupon."
          pageSize={10}
          columns={COUPON_COLUMNS}
          keyOf={({ code, rank }) => `${code} ${rank}`}
        />
      </Card>
      <Card title="Waiting lists">
        <List
          of="waiting lists"
          route={withQuery('waitlist-entries', { userId })}
          none="This user is on no waiting list."
          pageSize={10}
          columns={WAITLIST_COLUMNS}
          keyOf={({ sku }) => sku}
        />
      </Card>
    </Screen>
  );
}

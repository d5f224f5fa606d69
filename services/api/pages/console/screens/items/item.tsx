import type { JSX } from 'preact';
import type { ItemView } from '../../../../../../shared/features/shop/inventory/schemas';
import { linkTo } from '../../data/address';
import { hasFeature, path } from '../../data/api';
import { count, plural } from '../../data/format';
import { useLive } from '../../data/live';
import { Card, Facts, Loaded, Screen } from '../../parts/layout';
import { Figures, Left, ruleFacts } from '../../parts/supply';
import type { Column } from '../../parts/table';
import { Table } from '../../parts/table';
import { Action, Name, NameLink, Time } from '../../parts/text';
import { OrderList } from '../orders/orders';
import { QueuedChanges } from '../queued-changes';
import { Draws } from './draws';
import { openArchive, openNewVariant, openRules } from './forms';
import { ItemState, StockMeter } from './items';
import { openPresale } from './presale';
import { hasSeats, SeatMap } from './seat-map';
import { hasPlainStock, openCount, openRestock } from './stock-forms';
import { Waitlist } from './waitlist';

type Variant = NonNullable<ItemView['variants']>[number];

const VARIANT_COLUMNS: Column<Variant>[] = [
  { title: 'Variant', kind: 'prose', cell: ({ name }) => <Name of={name} /> },
  { title: 'Sold and held', cell: (variant) => <StockMeter {...variant} /> },
  { title: 'Held', kind: 'number', width: 90, cell: ({ held }) => count(held) },
  { title: 'Waiting', kind: 'number', width: 90, cell: ({ waiting = 0 }) => count(waiting) },
  { title: 'Left', kind: 'number', width: 150, cell: (variant) => <Left {...variant} /> },
  { title: 'Counted', width: 170, cell: ({ countedAt }) => <Time at={countedAt} /> },
];

const BEYOND_CAPACITY: Column<Variant> = {
  title: 'Beyond capacity',
  kind: 'number',
  width: 130,
  cell: ({ beyondCapacity = 0 }) => count(beyondCapacity),
};

function Stock({ item }: { item: ItemView }): JSX.Element {
  const { sku, available, held, sold, shortfall, countedAt, capacity, beyondCapacity } = item;
  return (
    <Card
      title="Stock"
      actions={
        hasPlainStock(item) && (
          <>
            <Action run={() => openCount(item)}>Record a count</Action>
            <Action primary on={sku} run={() => openRestock(item)}>
              Restock
            </Action>
          </>
        )
      }
    >
      <Figures
        parts={[
          ['plain', available, 'Available'],
          ['accent', sold, 'Sold'],
          ['cool', held, 'Held'],
        ]}
      />
      <StockMeter {...item} />
      <Facts
        of={{
          Capacity: capacity !== null && `${count(held + sold)} of ${count(capacity)} taken`,
          'Beyond capacity':
            beyondCapacity &&
            `${plural(beyondCapacity, 'unit')} in stock that the capacity keeps off sale`,
          'Last counted': countedAt && <Time at={countedAt} />,
          Shortfall:
            shortfall && `${plural(shortfall, 'unit')} held or sold that the count did not find`,
        }}
      />
    </Card>
  );
}

function Rules({ item }: { item: ItemView }): JSX.Element {
  const { limitGroup, presale, entriesCloseAt } = item;
  return (
    <Card
      title="Rules"
      actions={
        <>
          <Action run={() => openPresale(item)}>Set the presale</Action>
          <Action run={() => openRules(item)}>Change the rules</Action>
        </>
      }
    >
      <Facts
        of={{
          ...ruleFacts(item),
          'Limit group': limitGroup ? <Name of={limitGroup} /> : 'None',
          Presale: presale?.coupon && (
            <>
              From <Time at={presale.opensAt} />, with{' '}
              <NameLink screen="coupons" id={presale.coupon} />
            </>
          ),
          'Waiting list closes': entriesCloseAt && <Time at={entriesCloseAt} />,
        }}
      />
    </Card>
  );
}

function Item({ item }: { item: ItemView }): JSX.Element {
  const { sku, variants, capacity } = item;
  const columns =
    capacity === null ? VARIANT_COLUMNS : VARIANT_COLUMNS.toSpliced(-1, 0, BEYOND_CAPACITY);
  return (
    <>
      <QueuedChanges of={`item:${sku}`} />
      <div class="halves">
        <Stock item={item} />
        <Rules item={item} />
      </div>
      {variants && (
        <Card
          title="Variants"
          actions={<Action run={() => openNewVariant(item)}>Add a variant</Action>}
        >
          <Table columns={columns} rows={variants} keyOf={({ name }) => name} />
        </Card>
      )}
      {hasSeats(item) && <SeatMap item={item} />}
      <Draws item={item} />
      <Waitlist item={item} />
      <Card
        title="Latest orders"
        actions={
          hasFeature('admin-trail') && (
            <a href={linkTo('trail', undefined, { key: `item:${sku}` })}>Who changed this item</a>
          )
        }
      >
        <OrderList filter={{ sku }} pageSize={5} />
      </Card>
    </>
  );
}

export function ItemScreen({ id }: { id: string }): JSX.Element {
  const live = useLive<ItemView>(path`items/${id}`);
  const item = live.data;
  return (
    <Screen
      kind="Item"
      title={id}
      badge={item && <ItemState item={item} />}
      actions={
        item && (
          <Action on={id} run={() => openArchive(item)}>
            {item.archived ? 'Restore' : 'Archive'}
          </Action>
        )
      }
    >
      <Loaded live={live}>{(item) => <Item item={item} />}</Loaded>
    </Screen>
  );
}

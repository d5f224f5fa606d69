import type { JSX } from 'preact';
import type { ItemView } from '../../../../../../shared/features/shop/inventory/schemas';
import type { Address } from '../../data/address';
import { withQuery } from '../../data/api';
import { FilterBox, Screen, Tabs } from '../../parts/layout';
import { List } from '../../parts/list';
import { Left, Meter, SaleState } from '../../parts/supply';
import type { Column } from '../../parts/table';
import { Action, NameLink, Pill } from '../../parts/text';
import { openNewItem } from './forms';
import { isInPresale } from './presale';
import { hasPlainStock, openRestock } from './stock-forms';

export function ItemState({ item }: { item: ItemView }): JSX.Element {
  if (item.archived) return <Pill tone="plain">archived</Pill>;
  if (isInPresale(item)) return <Pill tone="good">presale</Pill>;
  if (item.beyondCapacity) return <SaleState {...item} whenNoneLeft="at capacity" />;
  return <SaleState {...item} whenNoneLeft={item.held ? 'none left' : 'sold out'} />;
}

export function StockMeter(props: Pick<ItemView, 'total' | 'sold' | 'held'>): JSX.Element {
  const { total, sold, held } = props;
  return (
    <Meter
      total={total}
      parts={[
        ['accent', sold, 'sold'],
        ['cool', held, 'held'],
      ]}
    />
  );
}

const COLUMNS: Column<ItemView>[] = [
  { title: 'SKU', kind: 'prose', cell: ({ sku }) => <NameLink screen="items" id={sku} /> },
  { title: 'State', width: 108, cell: (item) => <ItemState item={item} /> },
  { title: 'Sold and held', cell: (item) => <StockMeter {...item} /> },
  { title: 'Left', kind: 'number', width: 150, cell: (item) => <Left {...item} /> },
  {
    width: 100,
    cell: (item) =>
      hasPlainStock(item) && (
        <Action on={item.sku} run={() => openRestock(item)}>
          Restock
        </Action>
      ),
  },
];

export function SellingList({ pageSize }: { pageSize: number }): JSX.Element {
  return (
    <List
      of="items"
      route="selling-items"
      none="Nothing has been ordered yet."
      pageSize={pageSize}
      columns={COLUMNS}
      keyOf={({ sku }) => sku}
    />
  );
}

function ItemList({ filter }: Pick<Address, 'filter'>): JSX.Element {
  const { search, archived } = filter;
  const none = archived ? 'No item is archived.' : 'There are no items yet.';
  return (
    <List
      of="items"
      route={withQuery('items', { search, archived })}
      none={search ? `No SKU here contains “${search}”.` : none}
      columns={COLUMNS}
      keyOf={({ sku }) => sku}
    />
  );
}

export function ItemsScreen({ filter }: Address): JSX.Element {
  return (
    <Screen
      title="Items"
      actions={
        <Action primary run={openNewItem}>
          New item
        </Action>
      }
    >
      <div class="card">
        <header>
          <Tabs filter="archived" options={{ '': 'Current', true: 'Archived' }} />
          <FilterBox filter="search" label="Part of a SKU" />
        </header>
        <ItemList filter={filter} />
      </div>
    </Screen>
  );
}

import type { JSX } from 'preact';
import type { ResultOf } from '../../../../../../client/shapes';
import type { ItemView } from '../../../../../../shared/features/shop/inventory/schemas';
import type { clearWaitlist } from '../../../../../../shared/features/shop/waitlist/operations';
import type { EntryView } from '../../../../../../shared/features/shop/waitlist/schemas';
import { jobAttempt } from '../../changes/attempt';
import { openForm } from '../../changes/form';
import { address } from '../../data/address';
import { get, path, withQuery } from '../../data/api';
import { count, moment, plural } from '../../data/format';
import { seatsText } from '../../data/seats';
import { useStore } from '../../data/store';
import { Card, FilterChoice, Tabs } from '../../parts/layout';
import { List } from '../../parts/list';
import type { Column } from '../../parts/table';
import { Action, IdLink, Name, NameLink, Status, Time } from '../../parts/text';

function openRemoval({ sku, userId }: EntryView): void {
  openForm({
    title: `Remove ${userId} from the waiting list of ${sku}`,
    explanation: 'They lose their place, and any offer that is still held for them.',
    verb: 'Remove',
    danger: true,
    prepare: () =>
      jobAttempt({
        method: 'DELETE',
        route: path`items/${sku}/waitlist/${userId}`,
        subject: sku,
        done: () => `Removed ${userId}.`,
      }),
  });
}

type Cleared = ResultOf<typeof clearWaitlist>;

function clearedText({ waiting, keepsEntrants }: Cleared): string {
  if (keepsEntrants) return 'The draw is still to come, and its entrants stay.';
  return waiting > 0 ? `Removed ${plural(waiting, 'person', 'people')}.` : 'Nobody was waiting.';
}

function openClearing(sku: string): void {
  openForm({
    title: `Clear the waiting list of ${sku}`,
    explanation:
      'Everyone who waits loses their place. Entrants of a draw that is still to come stay.',
    verb: 'Clear the list',
    danger: true,
    prepare: () =>
      jobAttempt({
        route: path`items/${sku}/waitlist/clear`,
        subject: sku,
        done: clearedText,
        async sequel({ waiting, keepsEntrants }: Cleared) {
          if (!keepsEntrants) return '';
          const { waiting: left = 0 } = await get<ItemView>(path`items/${sku}`);
          return left < waiting ? 'The others lost their places.' : 'Nobody was removed.';
        },
      }),
  });
}

function Place({ position, orderId, orderStatus }: EntryView): JSX.Element {
  if (!orderId) return <>{position ? `Number ${count(position)}` : 'In the draw'}</>;
  return (
    <>
      <Status of={orderStatus ?? 'offered'} /> <IdLink screen="orders" id={orderId} />
    </>
  );
}

function Offer({ offeredQuantity, seats, orderStatus, expiresAt }: EntryView): JSX.Element {
  if (offeredQuantity === undefined) return <></>;
  const until = orderStatus === 'held' && expiresAt ? `, until ${moment(expiresAt)}` : '';
  return <Name of={(seats ? seatsText(seats) : plural(offeredQuantity, 'unit')) + until} />;
}

function choicesText({ orderId, variant, variants }: EntryView): string | undefined {
  return variants && !orderId ? variants.join(' or ') : variant;
}

function wishText({ quantity, minQuantity = 1 }: EntryView): string {
  if (minQuantity === 1) return count(quantity);
  return minQuantity === quantity
    ? `all ${count(quantity)}`
    : `${count(minQuantity)} to ${count(quantity)}`;
}

export const ENTRY_COLUMNS: Column<EntryView>[] = [
  { title: 'Place', cell: (entry) => <Place {...entry} /> },
  { title: 'Variant', cell: (entry) => <Name of={choicesText(entry)} /> },
  { title: 'Wants', kind: 'number', width: 80, cell: wishText },
  { title: 'Offered', kind: 'prose', width: 190, cell: (entry) => <Offer {...entry} /> },
  { title: 'Joined', width: 170, cell: ({ joinedAt }) => <Time at={joinedAt} /> },
];

const COLUMNS: Column<EntryView>[] = [
  { title: 'User', kind: 'prose', cell: ({ userId }) => <NameLink screen="users" id={userId} /> },
  ...ENTRY_COLUMNS,
  {
    width: 100,
    cell: (entry) => (
      <Action on={entry.userId} run={() => openRemoval(entry)}>
        Remove
      </Action>
    ),
  },
];

export function Waitlist({ item }: { item: ItemView }): JSX.Element {
  const { waitlist: status = 'waiting', variant } = useStore(address).filter;
  const { sku, variants } = item;
  const { waiting = 0 } = variants?.find(({ name }) => name === variant) ?? item;
  return (
    <Card
      title="Waiting list"
      actions={
        <>
          <span class="quiet">{plural(waiting, 'person waits', 'people wait')}</span>
          {variants && (
            <FilterChoice
              filter="variant"
              any="All variants"
              options={variants.map(({ name }) => name)}
            />
          )}
          <Tabs filter="waitlist" options={{ '': 'Waiting', offered: 'Offered' }} />
          <Action run={() => openClearing(sku)}>Clear the list</Action>
        </>
      }
    >
      <List
        of="the waiting list"
        route={withQuery(path`items/${sku}/waitlist`, { status, variant })}
        none={status === 'waiting' ? 'Nobody is waiting.' : 'Nobody has an offer.'}
        pageSize={10}
        columns={COLUMNS}
        keyOf={({ userId }) => userId}
      />
    </Card>
  );
}

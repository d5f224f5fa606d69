import type { JSX } from 'preact';
import type { ItemView } from '../../../../../../shared/features/shop/inventory/schemas';
import type {
  DrawEntryView,
  DrawView,
} from '../../../../../../shared/features/shop/waitlist/schemas';
import type { Page } from '../../../../../../shared/platform/input/paging';
import { address } from '../../data/address';
import { path, withQuery } from '../../data/api';
import { count } from '../../data/format';
import { useLive } from '../../data/live';
import { useStore } from '../../data/store';
import { Card, Facts, FilterChoice, Loaded } from '../../parts/layout';
import { List } from '../../parts/list';
import type { Column } from '../../parts/table';
import { Action, NameLink, Time } from '../../parts/text';
import { entriesRoute, openExport } from './draw-export';

const DRAWS_SHOWN = '100';
/** After the draw only an erasure changes its entrants. */
const RANKS_EVERY_MS = 30_000;

const COLUMNS: Column<DrawEntryView>[] = [
  { title: 'Rank', kind: 'number', width: 90, cell: ({ rank }) => count(rank) },
  {
    title: 'User',
    cell: ({ userId }) =>
      userId === null ? <span class="quiet">Erased</span> : <NameLink screen="users" id={userId} />,
  },
  { title: 'Ticket', kind: 'prose', cell: ({ ticket }) => <span class="id">{ticket}</span> },
];

function Draw({ item, draw }: { item: ItemView; draw: DrawView }): JSX.Element {
  const { number, seedHash, seed, drawnAt, partial } = draw;
  return (
    <>
      <Facts
        of={{
          "Seed's hash": <span class="id">{seedHash}</span>,
          Seed: seed ? <span class="id">{seed}</span> : 'Secret until the draw is made',
          Drawn: drawnAt ? <Time at={drawnAt} /> : 'Not yet. It is made when the item opens',
          Record: partial && 'Partial. Entrants who had left before the upgrade are missing',
        }}
      />
      {drawnAt && (
        <List
          of="entrants"
          route={entriesRoute(item.sku, number)}
          none="Nobody entered this draw."
          pageSize={10}
          everyMs={RANKS_EVERY_MS}
          columns={COLUMNS}
          keyOf={({ rank }) => rank}
        />
      )}
    </>
  );
}

const nameOf = ({ number }: DrawView): string => `Draw ${number}`;

/** Shows nothing for an item that has never had a draw. */
export function Draws({ item }: { item: ItemView }): JSX.Element | null {
  const { sku } = item;
  const live = useLive<Page<DrawView>>(withQuery(path`items/${sku}/draws`, { limit: DRAWS_SHOWN }));
  const chosen = useStore(address).filter.draw;
  const draws = live.data?.data ?? [];
  const draw = draws.find((each) => nameOf(each) === chosen) ?? draws[0];
  if (!draw && !live.error) return null;
  return (
    <Card
      title="Draw"
      actions={
        <>
          {draws.length > 1 && <FilterChoice filter="draw" options={draws.map(nameOf)} />}
          {draw?.drawnAt && <Action run={() => openExport(sku, draw.number)}>Export</Action>}
        </>
      }
    >
      <Loaded live={live}>{() => draw && <Draw item={item} draw={draw} />}</Loaded>
    </Card>
  );
}

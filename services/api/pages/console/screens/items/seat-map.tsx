import type { JSX } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import type { ItemView } from '../../../../../../shared/features/shop/inventory/schemas';
import type { SeatMapView } from '../../../../../../shared/features/shop/seats/schemas';
import { address } from '../../data/address';
import { path, withQuery } from '../../data/api';
import { count } from '../../data/format';
import { useLive } from '../../data/live';
import { numbersOf, numbersText } from '../../data/seats';
import { useStore } from '../../data/store';
import { Card, FilterBox, FilterChoice, Loaded } from '../../parts/layout';
import { Pager } from '../../parts/pager';
import { Action, Name } from '../../parts/text';
import type { Line, MapBlock } from './seat-pages';
import { pagesOf } from './seat-pages';
import { openSeatChange } from './stock-forms';

/** Each reading has every seat of a variant. */
const EVERY_MS = 5000;

const LABELS = { free: 'free', held: 'held', sold: 'sold', offSale: 'off sale' };
type State = keyof typeof LABELS;
const STATES = Object.keys(LABELS) as State[];

function seatsOf(block: MapBlock): { number: number; state?: State }[] {
  const states = new Map(STATES.flatMap((state) => block[state].map((seat) => [seat, state])));
  return numbersOf(block).map((number) => ({ number, state: states.get(number) }));
}

function RowOfSeats({ line }: { line: Line }): JSX.Element {
  const name = line[0]?.name;
  const blocks = line.map(seatsOf);
  const words = STATES.flatMap((state) => {
    const numbers = blocks.flat().flatMap((seat) => (seat.state === state ? seat.number : []));
    return numbers.length > 0 ? `${LABELS[state]} ${numbersText(numbers)}` : [];
  });
  return (
    <div class="seat-row" role="img" aria-label={`Row ${name}: ${words.join('; ')}`}>
      <Name of={name} />
      <div>
        {blocks.map((seats) => (
          <div class="block">
            {seats.map(({ number, state }) => (
              <span class={`seat ${state}`}>{number}</span>
            ))}
          </div>
        ))}
      </div>
    </div>
  );
}

function Legend({ blocks }: { blocks: MapBlock[] }): JSX.Element {
  return (
    <p class="seat-legend">
      {STATES.map((state) => (
        <span>
          <span class={`seat ${state}`} />
          <b>{count(blocks.reduce((sum, block) => sum + block[state].length, 0))}</b>{' '}
          {LABELS[state]}
        </span>
      ))}
    </p>
  );
}

/** The row of this very name if there is one, and else those whose names contain it. */
function matching(blocks: MapBlock[], row: string): MapBlock[] {
  const wanted = row.normalize().toLowerCase();
  const named = blocks.filter(({ name }) => name.toLowerCase() === wanted);
  return named.length > 0
    ? named
    : blocks.filter(({ name }) => name.toLowerCase().includes(wanted));
}

function Rows({ map, row }: { map: SeatMapView; row: string }): JSX.Element {
  const [page, setPage] = useState(0);
  // The item around the map is read more often than the map, and must not have it drawn again.
  return useMemo(() => {
    const blocks = matching(map.rows, row);
    const pages = pagesOf(blocks);
    if (pages.length === 0) return <p class="empty">No row has “{row}” in its name.</p>;
    return (
      <>
        <Legend blocks={blocks} />
        <div class="seat-map">
          {pages[page]?.map((line) => (
            <RowOfSeats line={line} />
          ))}
        </div>
        {pages.length > 1 && (
          <Pager
            of="seats"
            label={`Page ${page + 1} of ${count(pages.length)}`}
            back={page > 0 ? () => setPage(page - 1) : undefined}
            next={page + 1 < pages.length ? () => setPage(page + 1) : undefined}
          />
        )}
      </>
    );
  }, [map, row, page]);
}

export function hasSeats({ seated, variants = [] }: ItemView): boolean {
  return seated ?? variants.some((variant) => variant.seated);
}

export function SeatMap({ item }: { item: ItemView }): JSX.Element {
  const { sku, variants = [] } = item;
  const { seats: chosen, row = '' } = useStore(address).filter;
  const names = variants.flatMap(({ name, seated }) => (seated ? name : []));
  const variant = names.find((name) => name === chosen) ?? names[0];
  const live = useLive<SeatMapView>(withQuery(path`items/${sku}/seats`, { variant }), EVERY_MS);
  return (
    <Card
      title="Seats"
      actions={
        <>
          {variant && <FilterChoice filter="seats" options={names} />}
          <FilterBox filter="row" label="Row" />
          <Action run={() => openSeatChange(item, variant, 'off')}>Take off sale</Action>
          <Action run={() => openSeatChange(item, variant, 'on')}>Put back on sale</Action>
        </>
      }
    >
      <Loaded live={live}>{(map) => <Rows key={`${variant} ${row}`} map={map} row={row} />}</Loaded>
    </Card>
  );
}

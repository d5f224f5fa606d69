import { SeatMap } from '../../../dist/shared/features/shop/seats/map';
import type { Run } from '../report/results';
import { perRequest } from '../report/results';
import type { Shelf } from '../rig/books';
import { clearBooks } from '../rig/books';
import { metered } from '../rig/meter';
import type { Rig } from '../rig/rig';
import type { Stand } from '../rig/stand';
import { fill, untilDrained } from './backlog';

const GROUP = 4;
/** Short rows make the most of them, which is the dearest for a batch to read. Five groups fill one. */
const SEATS_IN_A_ROW = 20;
const WARM_UP_BUYERS = 10_000;

/** For each third of the sale. The jobs of a batch share one time, so a rate is taken from batch to batch. */
const RATES = `
  with batches as (
    select finished_at, sum(count(*)) over (order by finished_at) - count(*) as before
    from keylane.jobs where type = 'purchase' group by 1)
  select min(finished_at) as "startedAt",
    (max(before) - min(before)) / nullif(extract(epoch from max(finished_at) - min(finished_at)), 0) as rate
  from batches group by div(before * 3, $1) order by 1`;

async function stockHall(stand: Stand, buyers: number): Promise<Shelf> {
  const shelf = await stand.shelf(1, { units: buyers * GROUP, limit: GROUP });
  const rows = Array.from({ length: shelf.units / SEATS_IN_A_ROW }, (_, index) => ({
    name: String(index + 1),
    from: 1,
    seats: SEATS_IN_A_ROW,
  }));
  const { layout, text } = SeatMap.allFree(rows);
  await stand.db.query('update keylane.stock set seat_rows = $1, seat_map = $2 where sku = $3', [
    JSON.stringify(layout.blocks),
    text,
    shelf.skus[0],
  ]);
  return shelf;
}

async function sellOut(rig: Rig, stand: Stand, buyers: number, seated: boolean): Promise<Run> {
  const { db } = stand;
  const shelf = await (seated ? stockHall(stand, buyers) : stand.shelf(1, { units: buyers }));
  await db.query('update keylane.lanes set paused = true');
  await fill(rig, stand, { skus: shelf.skus, quantity: seated ? GROUP : undefined }, buyers);
  await db.query('update keylane.lanes set paused = false where paused');
  const [endedAt, usage] = await metered(rig.pidsOf(stand), () => untilDrained(rig, stand));
  const { rows: thirds } = await db.query(RATES, [buyers]);
  const answers = { succeeded: buyers };
  const audit = await stand.audit(shelf, answers);
  const taken = (await db.query('select count(*)::integer from keylane.taken_seats')).rows[0].count;
  if (seated && taken !== shelf.units)
    audit.faults.push(`${taken} of ${shelf.units} seats are taken`);
  await clearBooks(db);
  return {
    rate: (buyers * 1000) / (endedAt - thirds[0].startedAt.getTime()),
    ...perRequest(usage, buyers),
    ...audit,
    answers,
    figures: { startRate: Number(thirds[0].rate), endRate: Number(thirds.at(-1).rate) },
  };
}

/**
 * Queues a buyer for every four of `seats`, and times the line's draining. The buyers take the best
 * four seats each if `seated`, and otherwise one plain unit each.
 */
export async function runSeats(rig: Rig, seats: number, seated: boolean): Promise<Run> {
  const stand = await rig.wake({ contender: 'keylane', intake: true });
  await stand.once(`seats ${seated}`, () => sellOut(rig, stand, WARM_UP_BUYERS, seated));
  const rows = Math.ceil(seats / SEATS_IN_A_ROW);
  return sellOut(rig, stand, (rows * SEATS_IN_A_ROW) / GROUP, seated);
}

import { isDeepStrictEqual } from 'node:util';
import type { Statement } from '../../../platform/postgres/connect';
import { writeRows } from '../../../platform/postgres/connect';
import type { Shop } from '../state';
import type { Entry } from './entry';
import { linesOf } from './entry';
import type { Waitlist } from './list';
import { wakingTimers } from './waking';

const SAVE_LISTS = `
  insert into keylane.waitlists (sku, tail, cleared_below, wake_at)
  select * from json_to_recordset(?) as l(sku text, tail bigint, "clearedBelow" integer, "wakeAt" timestamptz)
  on conflict (sku) do update
  set tail = excluded.tail, cleared_below = excluded.cleared_below, wake_at = excluded.wake_at`;

const SAVE_DRAWS = `
  insert into keylane.waitlist_draws (sku, number, first_bucket, seed, drawn_at)
  select * from json_to_recordset(?)
    as d(sku text, number integer, "firstBucket" integer, seed text, "drawnAt" timestamptz)
  on conflict (sku, number) do update set drawn_at = excluded.drawn_at`;

// OFFSET 0 pins the plan to one look-up an entry.
const DELETE_ENTRIES = `
  delete from keylane.waitlist_entries where ctid = any(array(
    select e.ctid from json_to_recordset(?) as gone(sku text, "userId" text), lateral (
      select ctid from keylane.waitlist_entries where user_id = "userId" and sku = gone.sku offset 0) e))`;

const INSERT_ENTRIES = `
  insert into keylane.waitlist_entries (sku, user_id, variant, variants, fallback, bucket, ticket,
    quantity, min_quantity, together, draw, hold_seconds, joined_at, offered_at, order_id)
  select * from json_to_recordset(?) as e(sku text, "userId" text, variant text, variants text[],
    fallback boolean, bucket integer, ticket text, quantity integer, "minQuantity" integer,
    together boolean, draw integer, "holdSeconds" integer, "joinedAt" timestamptz,
    "offeredAt" timestamptz, "orderId" uuid)`;

const SAVE_EXITS = `
  insert into keylane.waitlist_exits (sku, user_id, reason, ended_at)
  select * from json_to_recordset(?) as x(sku text, "userId" text, reason text, "endedAt" timestamptz)
  on conflict (user_id, sku) do update set reason = excluded.reason, ended_at = excluded.ended_at`;

const ENTRANTS = 'json_to_recordset(?) as e(sku text, draw integer, ticket text, "userId" text)';

const WITHDRAW_ENTRANTS = `
  delete from keylane.draw_entries where ctid = any(array(
    select d.ctid from ${ENTRANTS}, lateral (
      select ctid from keylane.draw_entries d
      where (d.sku, d.draw, d.ticket) = (e.sku, e.draw, e.ticket) offset 0) d))`;

const ADD_ENTRANTS = `
  insert into keylane.draw_entries (sku, draw, ticket, user_id) select * from ${ENTRANTS}`;

/** A waiting entry has a row in the line of each of its variants. One that was served has one row. */
function rowsOf(entry: Entry): object[] {
  const variants = entry.orderId ? [entry.variant] : linesOf(entry);
  return variants.map((variant, choice) => ({ ...entry, variant, fallback: choice > 0 }));
}

/** What outlasts the entries: why people left a list, and who entered each draw. */
function recordChanges(lists: Waitlist[]): Statement[] {
  const exits = lists.flatMap(({ item: { sku }, exits }) =>
    [...exits].map(([userId, exit]) => ({ sku, userId, ...exit })),
  );
  const entrantOf = ({ sku, draw, ticket, userId }: Entry): object => ({
    sku,
    draw,
    ticket,
    userId,
  });
  const withdrawn = lists.flatMap(({ withdrawnEntrants }) => withdrawnEntrants.map(entrantOf));
  const entered = lists.flatMap(({ newEntrants }) => [...newEntrants].map(entrantOf));
  return [
    ...writeRows(SAVE_EXITS, exits),
    ...writeRows(WITHDRAW_ENTRANTS, withdrawn),
    ...writeRows(ADD_ENTRANTS, entered),
  ];
}

/** A changed entry is deleted and inserted, which is what the triggers count. */
function listChanges(lists: Waitlist[]): Statement[] {
  const rows = lists.flatMap(({ item: { sku }, row, stored }) =>
    isDeepStrictEqual(row, stored) ? [] : { sku, ...row },
  );
  const draws = lists.flatMap(({ item: { sku }, changedDraws }) =>
    [...changedDraws].map((draw) => ({ sku, ...draw })),
  );
  const gone = lists.flatMap(({ item: { sku }, changedUsers, storedUsers }) =>
    [...changedUsers].flatMap((userId) => (storedUsers.has(userId) ? { sku, userId } : [])),
  );
  const present = lists.flatMap(({ changedUsers, entries }) =>
    [...changedUsers].flatMap((userId) => entries.get(userId) ?? []),
  );
  return [
    ...writeRows(SAVE_LISTS, rows),
    ...writeRows(SAVE_DRAWS, draws),
    ...writeRows(DELETE_ENTRIES, gone),
    ...writeRows(INSERT_ENTRIES, present.flatMap(rowsOf)),
  ];
}

export function waitlistChanges(shop: Shop): Statement[] {
  if (shop.lists.size === 0) return [];
  const lists = [...shop.lists.values()].flatMap((list) => list ?? []);
  // The timers come first, because setting a timer also changes the row of its list.
  const timers = wakingTimers(lists, new Date());
  return [...timers, ...listChanges(lists), ...recordChanges(lists)];
}

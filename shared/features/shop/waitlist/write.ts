import { isDeepStrictEqual } from 'node:util';
import type { Statement } from '../../../platform/postgres/connect';
import { writeRows } from '../../../platform/postgres/connect';
import type { Shop } from '../state';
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
  insert into keylane.waitlist_entries (sku, user_id, variant, bucket, ticket, quantity, draw,
    hold_seconds, joined_at, offered_at, order_id)
  select * from json_to_recordset(?) as e(sku text, "userId" text, variant text, bucket integer,
    ticket text, quantity integer, draw integer, "holdSeconds" integer, "joinedAt" timestamptz,
    "offeredAt" timestamptz, "orderId" uuid)`;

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
    ...writeRows(INSERT_ENTRIES, present),
  ];
}

export function waitlistChanges(shop: Shop): Statement[] {
  if (shop.lists.size === 0) return [];
  const lists = [...shop.lists.values()].flatMap((list) => list ?? []);
  // The timers come first, because setting a timer also changes the row of its list.
  const timers = wakingTimers(lists, new Date());
  return [...timers, ...listChanges(lists)];
}

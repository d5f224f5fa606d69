import type { Submission } from '../../../shared/engine/operations/submission';
import type { Family } from '../../../shared/engine/routing/lanes';
import { keyRoute } from '../../../shared/engine/routing/lanes';

export interface Queueable {
  submission: Submission;
  family: Family;
}

export interface Turn<Entry> {
  entry: Entry;
  round: number;
  /** The nearest earlier entries that may share a key with it. */
  after: Turn<Entry>[];
}

interface Latest<Entry> {
  byKeyHash: Map<number, Turn<Entry>>;
  /** The latest entry that could have any key of the family. */
  anyKey?: Turn<Entry>;
}

/** Undefined where the keys could be any: the request names only the id of something with several. */
function keyHashesOf({ submission: { request, route }, family }: Queueable): number[] | undefined {
  // Also right for a request that names only an id, since an id carries the hash of its key.
  if (route.set === family.singleKey.number) return [route.keyHash];
  return request.namesId ? undefined : request.keys.map((key) => keyRoute(family, key).keyHash);
}

/** Whether the dispatcher keeps the two in the order in which it was given them. */
function travelTogether({ submission: a }: Queueable, { submission: b }: Queueable): boolean {
  return (
    a.route.set === b.route.set && a.route.keyHash === b.route.keyHash && a.urgent === b.urgent
  );
}

/**
 * Splits a list into rounds. If each round is dispatched in order, once the one before it has been
 * accepted, entries that share a key are decided in list order. A sale of one item is one round.
 */
export function planRounds<Entry extends Queueable>(entries: Entry[]): Turn<Entry>[][] {
  const rounds: Turn<Entry>[][] = [];
  const families = new Map<string, Latest<Entry>>();
  for (const entry of entries) {
    const latest: Latest<Entry> = families.get(entry.family.name) ?? { byKeyHash: new Map() };
    families.set(entry.family.name, latest);
    const hashes = keyHashesOf(entry);
    const rivals = hashes
      ? hashes.map((hash) => latest.byKeyHash.get(hash) ?? latest.anyKey)
      : [...latest.byKeyHash.values(), latest.anyKey];
    const after = rivals.filter((rival) => rival !== undefined);
    const round = after.reduce(
      (least, rival) => Math.max(least, rival.round + (travelTogether(rival.entry, entry) ? 0 : 1)),
      0,
    );
    const turn = { entry, round, after };
    (rounds[round] ??= []).push(turn);
    if (hashes) for (const hash of hashes) latest.byKeyHash.set(hash, turn);
    else families.set(entry.family.name, { byKeyHash: new Map(), anyKey: turn });
  }
  return rounds;
}

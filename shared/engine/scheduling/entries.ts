import type { Entry, LaneJob } from './ports';

function keysOf({ jobs }: Entry): string[] {
  return (jobs[0] as LaneJob).keys;
}

/**
 * Puts the claimed entries first, and then their followers, each by position. This keeps every key in order,
 * because a claimed entry is first on all its keys.
 */
export function inOrder(entries: Entry[]): Entry[] {
  const rank = ({ state }: Entry): number => Number(state === 'behind');
  return entries.toSorted((a, b) => rank(a) - rank(b) || a.position - b.position);
}

/**
 * Gives the claimed entries (`leaders`), and then the followers that can run after them. A follower is included
 * only if every entry just before it, on each of its keys, is included too.
 */
export function withFollowers(leaders: Entry[], followers: Entry[]): Entry[] {
  const positions = new Set(leaders.map(({ position }) => position));
  const reached = followers.filter(({ position, after = [] }) => {
    const isReached = after.length > 0 && after.every((before) => positions.has(before));
    return isReached && positions.add(position);
  });
  return [...leaders, ...reached];
}

/** Cuts entries into the smallest sets that share no key with each other. */
export function tiedTogether(entries: Entry[]): Entry[][] {
  const parents = new Map<Entry, Entry>();
  const rootOf = (entry: Entry): Entry => {
    let root = entry;
    while (parents.has(root)) root = parents.get(root) as Entry;
    if (root !== entry) parents.set(entry, root);
    return root;
  };
  const firstOnKey = new Map<string, Entry>();
  for (const entry of entries) {
    for (const key of keysOf(entry)) {
      const other = firstOnKey.get(key) ?? entry;
      firstOnKey.set(key, other);
      if (rootOf(other) !== rootOf(entry)) parents.set(rootOf(entry), rootOf(other));
    }
  }
  const sets = new Map<Entry, Entry[]>();
  for (const entry of entries)
    if (!sets.get(rootOf(entry))?.push(entry)) sets.set(rootOf(entry), [entry]);
  return [...sets.values()];
}

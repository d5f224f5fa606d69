/** Free seats that stand side by side, as places counted from the start of their row. */
export interface Gap {
  first: number;
  /** The place after its last seat. */
  end: number;
}

/**
 * Where in a row a group should sit: the first of its places. A choice that leaves no single seat
 * alone comes first, then the one nearest the middle of the row, then the one with lower numbers.
 * Every gap must be large enough for the group.
 */
export function bestPlace(gaps: Gap[], rowLength: number, groupSize: number): number {
  const ideal = (rowLength - groupSize) / 2;
  let best = { place: -1, cost: Infinity };
  for (const { first, end } of gaps) {
    const last = end - groupSize;
    const nearest = Math.min(Math.max(Math.floor(ideal), first), last);
    // Only two places in a gap leave a seat alone, so the best is within two of the nearest.
    for (let place = Math.max(nearest - 2, first); place <= Math.min(nearest + 2, last); place++) {
      const leftAlone = Number(place - first === 1) + Number(last - place === 1);
      const cost = leftAlone * rowLength + Math.abs(place - ideal);
      if (cost < best.cost) best = { place, cost };
    }
  }
  return best.place;
}

export interface ModelSeat {
  row: string;
  seat: number;
}

export interface ModelRow {
  name: string;
  seats: number;
  from?: number;
}

export function nameOf({ row, seat }: ModelSeat): string {
  return `${row}-${seat}`;
}

/** Every seat, row by row. `block` tells apart the sides of an aisle. */
export function seatsOf(rows: ModelRow[]): (ModelSeat & { block: number })[][] {
  const all = rows.flatMap(({ name, seats, from = 1 }, block) =>
    Array.from({ length: seats }, (_, index) => ({ row: name, seat: from + index, block })),
  );
  return [...new Set(rows.map(({ name }) => name))].map((name) =>
    all.filter(({ row }) => row === name).sort((a, b) => a.seat - b.seat),
  );
}

/** The contract's best seats, found by trying every place in every row. */
export function bestSeatsOf(
  rows: ModelRow[],
  isFree: (seat: ModelSeat) => boolean,
  size: number,
  together = true,
): ModelSeat[] | undefined {
  for (const row of seatsOf(rows)) {
    const choices = row.flatMap(({ block }, first) => {
      const isFreeAt = (place: number): boolean => {
        const seat = row[place];
        return seat?.block === block && isFree(seat);
      };
      const group = row.slice(first, first + size);
      if (group.length < size || !group.every((_, index) => isFreeAt(first + index))) return [];
      const leftAlone =
        Number(isFreeAt(first - 1) && !isFreeAt(first - 2)) +
        Number(isFreeAt(first + size) && !isFreeAt(first + size + 1));
      return { group, leftAlone, offCentre: Math.abs(2 * first + size - row.length) };
    });
    const [best] = choices.sort((a, b) => a.leftAlone - b.leftAlone || a.offCentre - b.offCentre);
    if (best) return best.group;
  }
  const free = seatsOf(rows).flat().filter(isFree);
  return together || free.length < size ? undefined : free.slice(0, size);
}

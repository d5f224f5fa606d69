export const nameOf = ({ row, seat }) => `${row}${seat}`;

/** The buttons are made once, so that an update does not take away the keyboard's focus. */
export class SeatMap {
  #buttons = new Map();

  constructor(container, rows, onPick) {
    for (const [name, blocks] of Map.groupBy(rows, (block) => block.name)) {
      const line = container.appendChild(document.createElement('div'));
      line.appendChild(document.createElement('b')).textContent = name;
      for (const { from, seats } of blocks) {
        const block = line.appendChild(document.createElement('span'));
        for (let seat = from; seat < from + seats; seat += 1) {
          const button = block.appendChild(document.createElement('button'));
          button.textContent = seat;
          button.onclick = () => onPick({ row: name, seat });
          this.#buttons.set(nameOf({ row: name, seat }), button);
        }
      }
    }
  }

  /** `mine` is the names of the seats that this buyer has picked, holds or has bought. */
  update(rows, mine) {
    for (const block of rows) {
      for (const state of ['free', 'held', 'sold', 'offSale']) {
        for (const seat of block[state]) {
          const name = nameOf({ row: block.name, seat });
          const button = this.#buttons.get(name);
          button.className = mine.has(name) ? 'mine' : state === 'offSale' ? 'sold' : state;
          button.disabled = state !== 'free';
          button.ariaLabel = `Seat ${name}, ${mine.has(name) ? 'yours' : button.className}`;
        }
      }
    }
  }
}

// Seat booking, in the batched form: two statements a batch, however many people are booking.
// Create the table in seats.sql, then run: keylane dev --operations seats.mjs
import { defineOperation, identifier, reject, succeed, z } from 'keylane';

const MAX_SEATS = 10;

const seatName = identifier.transform((seat) => seat.toUpperCase());
const placeOf = ({ show, seat }) => JSON.stringify([show, seat]);

const bookings = {
  async load(trx, jobs) {
    const wanted = jobs.flatMap(({ input: { show, seats } }) =>
      seats.map((seat) => ({ show, seat })),
    );
    const { rows } = await trx.raw(
      `select show, seat from json_to_recordset(?) as wanted(show text, seat text)
       join seat_bookings using (show, seat)`,
      [JSON.stringify(wanted)],
    );
    return { taken: new Set(rows.map(placeOf)), added: [] };
  },
  // One JSON parameter, since a batch can hold more values than a statement may bind.
  write: (trx, { added }) =>
    trx.raw(
      'insert into seat_bookings select * from json_populate_recordset(null::seat_bookings, ?)',
      [JSON.stringify(added)],
    ),
};

export const bookSeats = defineOperation({
  name: 'book-seats',
  summary: 'Book seats for a show: all of them or none',
  schema: z.strictObject({
    show: identifier,
    userId: identifier,
    seats: z.array(seatName).min(1).max(MAX_SEATS),
  }),
  keys: ({ show }) => `show:${show}`,
  ledger: bookings,
  decide({ taken, added }, { id, input: { show, userId, seats: asked } }) {
    const seats = [...new Set(asked)];
    const gone = seats.filter((seat) => taken.has(placeOf({ show, seat })));
    if (gone.length > 0) return reject('seat_taken', { seats: gone });
    for (const seat of seats) {
      taken.add(placeOf({ show, seat }));
      added.push({ show, seat, user_id: userId, job_id: id });
    }
    return succeed({ show, seats });
  },
});

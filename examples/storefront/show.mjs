export const SKU = 'night-lanterns';
export const PRESALE_CODE = 'FANCLUB';
export const HOLD_SECONDS = 300;
export const TICKETS_PER_BUYER = 4;

/** Each row has twelve seats, with an aisle after the sixth. */
const rows = [...'ABCDEF'].flatMap((name) => [
  { name, seats: 6 },
  { name, seats: 6, from: 7 },
]);

/** The hall has 72 seats and floor space for 40, but its licence allows only 100 people. */
export const HALL = {
  variants: [
    { name: 'seated', rows },
    { name: 'standing', stock: 40 },
  ],
  capacity: 100,
  perUserLimit: TICKETS_PER_BUYER,
};

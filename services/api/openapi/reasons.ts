/** Any job can be refused for these. */
export const ENGINE_REASONS: Record<string, string> = {
  idempotency_key_reused: 'Its `Idempotency-Key` was used for a different request.',
  job_cancelled: 'It was cancelled before it was decided.',
  job_expired: 'It was still undecided at its `expiresAt`.',
  superseded: 'A later task took its place. Only for a task with `latestOnly`.',
};

/** What the refusals of the built-in operations mean. */
export const BUILT_IN_REASONS: Record<string, string> = {
  unknown_item: 'No item has this SKU.',
  unknown_variant: 'The item has no such variant, or it has variants and none was named.',
  already_exists: 'The name is taken, or a past order has this `reference`.',
  invalid_window: '`closesAt` would not be after `opensAt`, or a `presale` would not be before it.',
  has_no_variants: 'The item was created without variants.',
  too_many_variants: 'The item has as many variants as it may.',
  too_much_stock: 'The stock would pass its limit.',
  stale_count: 'The stock was counted or created later than this count, or the count is too old.',
  below_taken: 'More units than that `capacity` are held or sold.',
  over_capacity: "The item's `capacity` has no room for them.",

  unknown_seat: 'The variant has no such seat. In a return: the order does not have it.',
  seat_taken: 'The seat is held, sold or off sale.',
  not_together: 'Enough seats are free, but not side by side.',
  seats_required: 'The stock has named seats, so the request must say which.',
  has_seats: 'The stock has named seats, which a count cannot set.',
  not_off_sale: 'Only a seat that is off sale can be put back.',
  too_many_seats: 'The order or the item would have more seats than it may.',

  not_open: 'It has not opened yet.',
  closed: 'It has closed, or the item is archived.',
  limit_reached: 'The user would have more than `perUserLimit`.',
  sold_out: 'None is left.',
  insufficient_stock: 'Too few are left.',
  empty_cart: 'The cart has nothing to buy.',

  unknown_order: 'No order has this id.',
  expired: 'Its time ran out.',
  cancelled: 'The order was cancelled.',
  status_differs: "The order's status is not `ifStatus`.",
  reference_differs: 'The order was confirmed under another `reference`.',
  too_many_references: 'The order keeps as many references of returns as it may.',
  too_many_returns: "The order's returns have as many lines as they may.",
  metadata_full: "The order's metadata would pass its limit.",
  not_confirmed: 'Only a confirmed order has returns.',
  too_many_returned: 'That is more than was bought and not yet returned.',

  already_waiting: 'The user is on the list already, or has an offer.',
  not_waiting: 'The user is not on the list.',
  entries_closed: 'The list takes no more entries, since `entriesCloseAt` has passed.',
  never_enough: 'The rows could not give `minQuantity` seats even if every seat were free.',
  list_full: 'The list has as many users as it may.',

  unknown_coupon: 'No coupon has this code.',
  coupon_disabled: 'The coupon is disabled.',
  not_claimed: 'The user has not claimed the coupon.',
  already_redeemed: "The user's claims are all spent.",
  below_claimed: 'More than that have been claimed.',

  cooldown: 'A code was sent a moment ago.',
  too_many_sends: 'Too many codes have been sent.',
  too_many_attempts: 'Too many wrong codes have been tried.',
  already_verified: 'The recipient has passed, and the pass is not yet spent.',
  already_registered: 'The recipient has signed up already.',
  wrong_code: 'The code is wrong.',
  no_pending_code: 'No code is waiting to be checked.',
  not_verified: 'The id is not that of a passed check.',
  already_consumed: 'The pass has been spent.',
};

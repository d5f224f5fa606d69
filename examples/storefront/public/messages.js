const MESSAGES = {
  not_open: 'The general sale has not begun. A presale code lets you in once.',
  wrong_code: 'That code is not valid, or has been used up.',
  already_redeemed: 'You have used that code. Leave it out.',
  sold_out: 'Those are sold out. You can join the waiting list.',
  insufficient_stock: 'There are not that many left.',
  not_together: 'There are not that many seats side by side. Pick single seats on the map.',
  seat_taken: 'Someone was quicker to one of those seats. Pick another.',
  limit_reached: 'You can have four tickets at most.',
  declined: 'Your card was declined. The tickets are still held for you.',
  expired: 'Your hold ran out, and you have not been charged.',
  cleared: 'The waiting list was closed before your turn came.',
};

export function messageFor(reason) {
  return MESSAGES[reason] ?? 'Something went wrong. Please try again.';
}

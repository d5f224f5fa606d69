/** Moves a hold's deadline into the past, and its timer with it. */
export function runOutHold(stack, orderId) {
  return stack.sql(
    `with moved as (update keylane.orders set expires_at = now() - interval '1 minute' where id = ?)
     update keylane.timers set run_at = now() where strpos(request::text, ?) > 0`,
    [orderId, orderId],
  );
}

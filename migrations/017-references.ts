export const references = `
-- The shop's own ids for an order's confirm, returns and cancel, as a list of { request, reference }.
alter table keylane.orders add request_references jsonb;

-- A request that ran after an erasure could store metadata on the erased order.
update keylane.orders set metadata = null
where user_id like 'erased:%' and user_id = 'erased:' || id and metadata is not null;

-- Until its first count, stock has the time of its creation in counted_at, so that a count from
-- before that time is refused. The admin trail knows when the existing stock was created.
update keylane.stock s set counted_at = (
  select max(at) from keylane.admin_changes
  where key = 'item:' || s.sku and status = 'succeeded'
    and case action when 'item.create' then true when 'item.add-variant' then input->>'name' = s.variant end)
where counted_at is null;
`;

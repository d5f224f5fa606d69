export const references = `
-- The shop's own ids for an order's confirm, returns and cancel, as a list of { request, reference }.
alter table keylane.orders add request_references jsonb;
`;

export const claimColumns = `
-- These functions get other parameters or results. A new database does not have them yet.
drop function if exists keylane.claim, keylane.followers, keylane.release;

-- Ids do not compress, and trying costs a large batch time.
alter table keylane.order_changes alter order_ids set storage external;
`;

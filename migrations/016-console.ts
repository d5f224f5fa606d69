export const consoleTables = `
-- Console sessions that were signed out before their cookie expired.
create table keylane.ended_sessions (
  id uuid primary key,
  expires_at timestamptz not null
);

-- Each worker renews the queues whose endpoint or provider it has.
create table keylane.delivery_queues (
  name text collate "C" primary key,
  served_until timestamptz not null
);

create index outbox_by_job on keylane.outbox (job_id);
create index outbox_with_error on keylane.outbox (id) where error is not null;
`;

export const refusedSends = `
-- The sends to a recipient that were refused lately, so that an admin can see why no code came.
create table keylane.refused_sends (
  last_at timestamptz not null,
  sends integer not null,
  recipient text collate "C" not null,
  reason text not null,
  -- Whose limit was reached. Empty for a refusal that is about no hourly limit.
  scope text not null,
  -- The keyed hash of the latest requester that was refused.
  requester text,
  primary key (recipient, reason, scope)
);
create index refused_sends_by_time on keylane.refused_sends (last_at);
`;

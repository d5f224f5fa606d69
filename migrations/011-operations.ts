export const operations = `
-- Each schema that a user's operation has had, in the order in which they were first seen.
create table keylane.operation_versions (
  name text not null,
  version text not null,
  position bigint generated always as identity,
  primary key (name, version)
);

alter table keylane.jobs
  -- A digest of the input as its schema cleaned it, where the id is one of the input as it was sent.
  add column meaning uuid,
  -- Of a failed job: the version of the schema that accepted it.
  add column version text;

alter table keylane.outbox add column traceparent text;
`;

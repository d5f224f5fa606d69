export const batchReplies = `
-- These functions get other parameters or results. A new database does not have them yet.
drop function if exists keylane.begin_batch, keylane.end_batch, keylane.check_lanes, keylane.park,
  keylane.set_timers;
`;

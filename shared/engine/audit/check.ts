/** A statement that selects one row, with a text column `finding`, for each violation. */
export interface Check {
  name: string;
  sql: string;
}

/** SQL for the time up to which finished jobs may have been deleted. */
export const PRUNED_THROUGH = '(select pruned_through from keylane.deployment)';

/** SQL for the requests of one type that are parked, as the column `request`. */
export function parkedRequests(type: string): string {
  return `select string_to_table(requests, chr(10))::json as request from keylane.waiting where type = '${type}'`;
}

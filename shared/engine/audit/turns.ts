import type { Check } from './check';

export const engineChecks: Check[] = [
  {
    name: 'parked jobs run in their turn',
    sql: `select case when state = 'behind' then format('the job %s is first in line, and was not made ready', ids[1])
        else format('the job %s was started before %s had ended', ids[1],
                    (select ids[1] from keylane.waiting where position = before[1])) end as finding
      from keylane.waiting, keylane.entries_before(family, keys, position) before
      where (state = 'behind') <> (before <> '{}')`,
  },
  {
    name: 'each line counts its parked jobs',
    sql: `select format('a line of %s counts %s job(s) and has %s', family, l.jobs, w.jobs) as finding
      from keylane.lines l full join (
        select family, key, sum(jobs) as jobs from keylane.waiting, unnest(keys) key group by 1, 2
      ) w using (family, key) where l.jobs is distinct from w.jobs`,
  },
];

import type { Check } from './check';

export const engineChecks: Check[] = [
  {
    name: 'tasks run in their turn',
    sql: `select format('the task %s was started before %s had ended', p.id, earlier.id) as finding
      from keylane.parked p
      join keylane.parked_keys k using (position)
      join keylane.parked_keys e on e.family = k.family and e.key = k.key and e.position < k.position
      join keylane.parked earlier on earlier.position = e.position
      where p.not_before is not null`,
  },
];

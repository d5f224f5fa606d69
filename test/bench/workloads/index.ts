import type { ContenderName } from '../contenders/roster';
import { CONTENDERS } from '../contenders/roster';
import type { Crowd } from '../load/plan';
import type { Setup } from '../rig/stand';
import { runBacklog } from './backlog';
import { runCodes } from './code';
import { runFlood } from './flood';
import { pastOrders, storedJobs } from './history';
import { parkJobs } from './parked';
import type { Race } from './race';
import { runRace } from './race';
import { runSeats } from './seats';
import { runTasks } from './tasks';
import { watchList } from './watchers';
import { runWebhooks } from './webhooks';
import type { Cell, Terms, Workload } from './workload';
import { CLIENTS } from './workload';

const MAIN: ContenderName[] = ['keylane', 'update', 'group'];
const STRONG: ContenderName[] = [...MAIN, 'lua', 'skip-locked', 'for-update'];
const SLOW: ContenderName[] = [
  ...(['optimistic', 'advisory', 'mutex', 'spin', 'pubsub', 'redlock'] as const),
  ...(['groupmq', 'pg-boss'] as const),
];
const CONTROLS: ContenderName[] = ['no-lock', 'early-release', 'two-mutexes'];

function raceOf(kind: string, items: number, crowd: Partial<Crowd> = {}): Race {
  return { kind, items, crowds: (skus) => [{ clients: CLIENTS, skus, ...crowd }] };
}

const hot = raceOf('hot', 1);
const uniform = raceOf('uniform', 10_000);
const briefly = (race: Race): Race => ({ ...race, length: 0.5 });
const scaled = (count: number, { scale }: Terms) => Math.ceil(count * scale);

function cell(terms: Terms, setup: Setup, race: Race, size?: number): Cell {
  return {
    contender: setup.contender,
    size,
    run: (rig, checkout) => runRace(rig, { ...setup, checkout }, race, terms.seconds),
  };
}

function contest(names: ContenderName[], race: Race, setup = {}): Workload['cells'] {
  return (terms) => names.map((contender) => cell(terms, { contender, ...setup }, race));
}

function ownOperation(ours: ContenderName, rival: ContenderName, length: number, needs?: string) {
  return (terms: Terms) =>
    [hot, uniform].flatMap((race) =>
      [ours, rival].map((contender) => ({
        ...cell(terms, { contender }, { ...race, length }, race.items),
        needs,
      })),
    );
}

function backlog(size: number, setup: Partial<Setup> = {}): Cell {
  return {
    contender: 'keylane',
    size,
    run: async (rig, checkout) =>
      runBacklog(rig, await rig.wake({ contender: 'keylane', ...setup, checkout }), size),
  };
}

function tasks(terms: Terms, setup: Setup, size: number): Cell {
  return {
    contender: setup.contender,
    size,
    needs: 'shared/engine/operations/task.js',
    run: (rig, checkout) => runTasks(rig, { ...setup, checkout }, terms.seconds),
  };
}

const workloads = {
  hot: {
    title: 'A sale of one hot item, 256 clients',
    cells: (terms) => [
      ...contest(STRONG, hot)(terms),
      ...contest(['ceiling', ...SLOW], briefly(hot))(terms),
    ],
  },
  clients: {
    title: 'The same sale, by number of clients',
    sizeOf: 'Clients',
    cells: (terms) =>
      // The largest crowd comes first, since it warms the processes and sizes the pools.
      [CLIENTS, 16, 1].flatMap((clients) =>
        MAIN.map((contender) =>
          cell(terms, { contender }, briefly(raceOf('hot', 1, { clients })), clients),
        ),
      ),
  },
  client: {
    title: 'Keylane through its typed client, 1,024 calls in flight; the rival with 256 clients',
    cells: (terms) => [
      ...contest(['keylane'], { ...raceOf('typed', 1, { clients: 1024 }), via: 'client' })(terms),
      ...contest(['group'], hot)(terms),
    ],
  },
  embedded: {
    title: 'The sale with no HTTP, 2,000 calls in flight',
    cells: contest(['embedded', 'update'], {
      ...raceOf('embedded', 1, { clients: 2000 }),
      via: 'calls',
    }),
  },
  disk: {
    title: 'The sale on a disk that takes 1 ms to flush',
    obstacle: (rig) => rig.disk.obstacle,
    cells: contest(STRONG, { ...briefly(raceOf('disk', 1)), slowDisk: true }),
  },
  far: {
    title: 'The sale with the database 1 ms further',
    optional: true,
    cells: contest(['keylane', 'update', 'for-update'], briefly(hot), { far: true }),
  },
  sellout: {
    title: 'A sell-out: 2,000 buyers, 100 units',
    cells: (terms) =>
      contest([...STRONG, ...SLOW, ...CONTROLS], { ...hot, units: 100, requests: 2000 })(terms).map(
        (each) => ({ ...each, once: !CONTENDERS[each.contender].ours }),
      ),
  },
  plain: {
    title: 'One hot item with no key, limit or hold',
    cells: contest(['keylane'], { ...briefly(raceOf('plain', 1, { plain: true })), plain: true }),
  },
  uniform: { title: 'A sale of 10,000 items', cells: contest(MAIN, briefly(uniform)) },
  mixed: {
    title: 'Half purchases and half three-line checkouts over 10 items',
    cells: contest(['keylane', 'for-update'], {
      ...briefly(raceOf('mixed', 10)),
      crowds: (skus) => [1, 3].map((lines) => ({ clients: CLIENTS / 2, skus, lines })),
    }),
  },
  workers: {
    title: 'A sale of 10,000 items, by number of workers',
    sizeOf: 'Workers',
    bySize: true,
    cells: (terms) =>
      [1, 2, 4].map((workers) => {
        const setup: Setup = { contender: 'keylane', ...(workers > 1 && { workers }) };
        return cell(terms, setup, briefly(uniform), workers);
      }),
  },
  ledger: {
    title: 'An own operation on `tableLedger`',
    sizeOf: 'Keys',
    cells: ownOperation('ledger', 'for-update', 0.5, 'shared/engine/table-ledger'),
  },
  handle: {
    title: 'An own operation with `handle`',
    sizeOf: 'Keys',
    // An answer takes about half a second here, so a short run would mostly measure its start.
    cells: ownOperation('handle', 'knex', 2),
  },
  parked: {
    title: '10 hot items beside parked jobs: none, 100 on 100 keys, 100,000 on one',
    sizeOf: 'Parked',
    bySize: true,
    cells: (terms) =>
      [
        [0, 1],
        [100, 100],
        [scaled(100_000, terms), 1],
      ].map(([jobs, keys]) => {
        const race = { ...briefly(raceOf('parked', 10)), prepare: parkJobs(jobs, keys) };
        return cell(terms, { contender: 'keylane', intake: true }, race, jobs);
      }),
  },
  backlog: {
    title: 'Draining a backlog',
    sizeOf: 'Queued',
    bySize: true,
    cells: (terms) =>
      [5000, 50_000].map((count) => backlog(scaled(count, terms), { intake: true })),
  },
  seats: {
    title: 'Selling out a hall in fours from a backlog, beside as many plain purchases',
    sizeOf: 'Seats',
    bySize: true,
    cells(terms) {
      const seats = scaled(100_000, terms);
      return [0, seats].map((size) => ({
        contender: 'keylane',
        size,
        needs: 'shared/features/shop/seats',
        run: (rig) => runSeats(rig, seats, size > 0),
      }));
    },
  },
  watchers: {
    title: 'The sale of one hot item, while browsers watch their places in a moving list',
    sizeOf: 'Watchers',
    bySize: true,
    cells: (terms) =>
      [0, scaled(10_000, terms)].map((watchers) => {
        // It must be long enough for each watcher to be updated.
        const race = { ...hot, length: 5, prepare: watchList(watchers) };
        const setup: Setup = { contender: 'keylane', watchers };
        return { ...cell(terms, setup, race, watchers), needs: 'shared/features/watches' };
      }),
  },
  code: {
    title: 'A verification code during a sale',
    sizeOf: 'Queued',
    cells(terms) {
      const size = scaled(100_000, terms);
      const run: Cell['run'] = (rig, checkout) => runCodes(rig, size, checkout);
      return [{ contender: 'keylane', size, once: true, run }];
    },
  },
  webhooks: {
    title: 'A sale with a webhook for each order, until the last has arrived',
    sizeOf: 'Orders',
    cells(terms) {
      const size = scaled(5000, terms);
      return [
        { contender: 'keylane', size, run: (rig, checkout) => runWebhooks(rig, size, checkout) },
      ];
    },
  },
  flood: {
    title: "The shop during a flood: the hot item's drain rate, and the other items' waits",
    sizeOf: 'Backlog',
    optional: true,
    cells(terms) {
      const size = scaled(1_000_000, terms);
      const needs = 'shared/engine/waiting';
      return [{ contender: 'keylane', size, needs, once: true, run: (rig) => runFlood(rig, size) }];
    },
  },
  tasks: {
    title: 'Ordered tasks: calls of 20 ms over 1,000 keys',
    sizeOf: 'Concurrency',
    cells: (terms) =>
      [64, 256].flatMap((concurrency) =>
        (['task', 'groupmq-task'] as const).map((contender) =>
          tasks(terms, { contender, concurrency }, concurrency),
        ),
      ),
  },
  starve: {
    title: 'The same tasks, 64 at once, beside one key with a long line',
    sizeOf: 'Queued on it',
    bySize: true,
    cells: (terms) =>
      [0, scaled(100_000, terms)].map((queued) =>
        tasks(terms, { contender: 'task', concurrency: 64, queued: queued || undefined }, queued),
      ),
  },
  buyer: {
    title: 'The others in a sale that one buyer with a long history keeps trying',
    sizeOf: 'Past orders',
    bySize: true,
    cells(terms) {
      const past = scaled(50_000, terms);
      return Object.entries({ newcomer: 0, regular: past }).map(([buyer, size]) => {
        const race: Race = {
          ...briefly(hot),
          crowds: (skus) => [...hot.crowds(skus), { clients: 1, skus, buyer }],
          firstOnly: true,
          fill: pastOrders('regular', past),
        };
        return cell(terms, { contender: 'keylane', past }, race, size);
      });
    },
  },
  stored: {
    title: 'The sale, by keyed jobs already stored',
    sizeOf: 'Stored',
    bySize: true,
    optional: true,
    cells: (terms) =>
      [500_000, 5_000_000].map((count) => {
        const stored = scaled(count, terms);
        const race = { ...hot, fill: storedJobs(stored) };
        return cell(terms, { contender: 'keylane', stored }, race, stored);
      }),
  },
  memory: {
    title: 'Memory under a full backlog',
    sizeOf: 'Queued',
    optional: true,
    cells: (terms) => [{ ...backlog(scaled(1_000_000, terms)), once: true }],
  },
} satisfies Record<string, Workload>;

export type WorkloadName = keyof typeof workloads;
export const WORKLOADS: Record<WorkloadName, Workload> = workloads;

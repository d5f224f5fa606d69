import type { ContenderName } from '../contenders/roster';
import type { Crowd } from '../load/plan';
import type { Setup } from '../rig/stand';
import { runBacklog } from './backlog';
import { runCodes } from './code';
import { parkJobs } from './parked';
import type { Race } from './race';
import { runRace } from './race';
import type { Cell, Terms, Workload } from './workload';

const CLIENTS = 256;

const MAIN: ContenderName[] = ['keylane', 'update', 'group'];
const CORRECT: ContenderName[] = [
  ...MAIN,
  ...(['lua', 'skip-locked', 'for-update', 'optimistic', 'advisory'] as const),
  ...(['mutex', 'spin', 'pubsub', 'redlock', 'groupmq', 'pg-boss'] as const),
];
const CONTROLS: ContenderName[] = ['no-lock', 'early-release', 'two-mutexes'];

function raceOf(kind: string, keys: number, crowd: Partial<Crowd> = {}): Race {
  return { kind, items: keys, crowds: (skus) => [{ clients: CLIENTS, skus, ...crowd }] };
}

const hot = raceOf('hot', 1);
const uniform = raceOf('uniform', 10_000);

function cell(terms: Terms, setup: Setup, race: Race, size?: number): Cell {
  const { contender } = setup;
  return {
    contender,
    size,
    run: (rig, checkout) => runRace(rig, { ...setup, checkout }, race, terms.seconds),
  };
}

function contest(title: string, names: ContenderName[], race: Race, setup = {}): Workload {
  const cells = (terms: Terms) =>
    names.map((name) => cell(terms, { contender: name, ...setup }, race));
  return { title, cells };
}

function scaled(counts: number[], { scale }: Terms): number[] {
  return counts.map((count) => Math.ceil(count * scale));
}

function backlogs(counts: number[], setup: Partial<Setup> = {}): Workload['cells'] {
  return (terms) =>
    scaled(counts, terms).map((size) => ({
      contender: 'keylane',
      size,
      run: async (rig, checkout) =>
        runBacklog(rig, await rig.wake({ contender: 'keylane', ...setup, checkout }), size),
    }));
}

const workloads = {
  hot: contest('One hot key', ['ceiling', ...CORRECT], hot),
  sellout: contest('A sell-out: 2,000 buyers, 100 units', [...CORRECT, ...CONTROLS], {
    ...hot,
    units: 100,
    requests: 2000,
  }),
  far: contest('One hot key, database 1 ms further', MAIN, hot, { far: true }),
  uniform: contest('10,000 uniform keys', MAIN, uniform),
  mixed: contest(
    'Half purchases and half three-line checkouts over 10 SKUs',
    ['keylane', 'for-update'],
    {
      ...raceOf('mixed', 10),
      crowds: (skus) => [1, 3].map((lines) => ({ clients: CLIENTS / 2, skus, lines })),
    },
  ),
  parked: {
    title: '10 hot keys beside parked jobs: none, 100 on 100 keys, 100,000 on one',
    sizeOf: 'Parked',
    noBaseline: true,
    cells: (terms) =>
      [
        [0, 1],
        [100, 100],
        [Math.ceil(100_000 * terms.scale), 1],
      ].map(([jobs, keys]) => {
        const race = { ...raceOf('parked', 10), prepare: parkJobs(jobs, keys) };
        return cell(terms, { contender: 'keylane', intake: true }, race, jobs);
      }),
  },
  embedded: contest('One hot key, embedded, 2,000 in flight', ['embedded', ...MAIN.slice(1)], {
    ...raceOf('embedded', 1, { clients: 2000 }),
    embedded: true,
  }),
  clients: {
    title: 'One hot key, by number of clients',
    sizeOf: 'Clients',
    cells: (terms) =>
      MAIN.flatMap((contender) =>
        [256, 16, 1].map((clients) =>
          cell(terms, { contender }, raceOf('hot', 1, { clients }), clients),
        ),
      ),
  },
  workers: {
    title: '10,000 uniform keys, by number of workers',
    sizeOf: 'Workers',
    cells: (terms) =>
      [1, 2, 4].map((workers) =>
        cell(terms, { contender: 'keylane', ...(workers > 1 && { workers }) }, uniform, workers),
      ),
  },
  backlog: {
    title: 'Draining a backlog',
    sizeOf: 'Queued',
    cells: backlogs([15_000, 150_000], { intake: true }),
  },
  code: {
    title: 'A code during a sale',
    sizeOf: 'Queued',
    cells: (terms) =>
      scaled([100_000], terms).map((size) => ({
        contender: 'keylane',
        size,
        run: (rig, checkout) => runCodes(rig, size, checkout),
      })),
  },
  memory: {
    title: 'Memory under a full backlog',
    sizeOf: 'Queued',
    once: true,
    cells: backlogs([1_000_000]),
  },
} satisfies Record<string, Workload>;

export type WorkloadName = keyof typeof workloads;
export const WORKLOADS: Record<WorkloadName, Workload> = workloads;

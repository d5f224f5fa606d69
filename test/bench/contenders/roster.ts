import path from 'node:path';
import type { BooksName } from '../rig/books';

/** What a contender promises, beyond never overselling. */
export interface Keeps {
  /** Requests are decided in the order of their arrival, through any number of processes. */
  order: boolean;
  /** It takes requests, and keeps them, while PostgreSQL is down. */
  outage: boolean;
  /** A winner is told only after PostgreSQL has committed the order. */
  commit: boolean;
}

export interface Contender {
  label: string;
  /** The ceiling writes nothing, and a control is there to be caught overselling. */
  kind?: 'ceiling' | 'control';
  /** It is Keylane in some form, so a baseline may run in its place. */
  ours?: boolean;
  /** Starts its processes, with their role added. By default, the rival of its own name. */
  command?: string[];
  args?: string[];
  /** The own operation that clients send in place of a purchase. */
  operation?: string;
  apis?: number;
  workers?: number;
  redises?: number;
  /** By default, the rivals' tables. */
  books?: BooksName;
  /** The pool sizes to try, where its rate depends on that. */
  pools?: number[];
  /** Its callers are always in its own process. */
  inside?: boolean;
  /** It answers before it writes to PostgreSQL. */
  writesBehind?: boolean;
  keeps?: Keeps;
}

const rival = (approach: string) => ['contenders/server.ts', approach];
const keeps = (...kept: (keyof Keeps)[]): Keeps => ({
  order: kept.includes('order'),
  outage: kept.includes('outage'),
  commit: kept.includes('commit'),
});

const ours = { ours: true, redises: 1, books: 'keylane' } as const;
const served = { ...ours, command: ['keylane'], workers: 1 };
const own = (file: string) => ({
  ...served,
  args: ['--operations', path.join(__dirname, 'own', file)],
  operation: 'reserve',
  books: 'own' as const,
});
const direct = { keeps: keeps('commit') };
const pools = [1, 2, 4, 8, 16, 32];
const tuned = { ...direct, pools };

const roster = {
  ceiling: { label: 'Express doing nothing', kind: 'ceiling' },
  keylane: { label: 'Keylane', ...served, keeps: keeps('order', 'outage', 'commit') },
  embedded: {
    label: 'Keylane, embedded',
    ...ours,
    command: ['contenders/embedded.ts'],
    inside: true,
  },
  update: { label: 'Single UPDATE', ...tuned },
  group: { label: 'Group commit', ...direct },
  lua: {
    label: 'Redis Lua, write-behind',
    workers: 1,
    redises: 1,
    writesBehind: true,
    keeps: keeps('order', 'outage'),
  },
  'skip-locked': { label: 'SKIP LOCKED, a row a unit', ...tuned, books: 'units' },
  'for-update': { label: 'SELECT FOR UPDATE', ...tuned },
  optimistic: { label: 'Version column', ...direct, pools: [1, 2, 4] },
  advisory: { label: 'Advisory lock', ...direct, pools: [1, 2, 4] },
  mutex: { label: 'Mutex, one process only', ...direct },
  spin: { label: 'SETNX spin lock', ...direct, redises: 1 },
  pubsub: { label: 'Pub/sub lock', ...direct, redises: 1 },
  redlock: { label: 'Redlock, 3 servers', ...direct, command: rival('pubsub'), redises: 3 },
  groupmq: { label: 'GroupMQ', workers: 1, redises: 1, keeps: keeps('order', 'outage', 'commit') },
  'pg-boss': { label: 'pg-boss, strict FIFO', workers: 1, keeps: keeps('order', 'commit') },
  ledger: { label: 'Keylane, tableLedger', ...own('ledger.js') },
  handle: { label: 'Keylane, handle', ...own('handle.js') },
  knex: { label: 'The same handler, FOR UPDATE', pools },
  task: {
    label: 'Keylane, defineTask',
    ...ours,
    command: ['contenders/tasks/server.ts', 'keylane'],
  },
  'groupmq-task': {
    label: 'GroupMQ',
    redises: 1,
    command: ['contenders/tasks/server.ts', 'groupmq'],
  },
  'no-lock': { label: 'No lock', kind: 'control' },
  'early-release': { label: 'Lock released before commit', kind: 'control' },
  'two-mutexes': {
    label: 'Mutex, two processes',
    kind: 'control',
    command: rival('mutex'),
    apis: 2,
  },
} satisfies Record<string, Contender>;

export type ContenderName = keyof typeof roster;
export const CONTENDERS: Record<ContenderName, Contender> = roster;

export function commandOf(name: ContenderName): string[] {
  return CONTENDERS[name].command ?? rival(name);
}

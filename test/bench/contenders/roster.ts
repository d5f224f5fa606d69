export interface Contender {
  label: string;
  /** The ceiling writes nothing, and a control is there to be caught overselling. */
  kind?: 'ceiling' | 'control';
  /** The approach that its server runs, where that is not its own name. */
  approach?: string;
  /** Runs as `keylane api` and `keylane worker`. */
  product?: boolean;
  apis?: number;
  workers?: number;
  redises?: number;
  /** Its rate depends on the size of its pool, so several sizes are tried. */
  tuned?: boolean;
}

const roster = {
  ceiling: { label: 'Express doing nothing', kind: 'ceiling' },
  keylane: { label: 'Keylane', product: true, workers: 1, redises: 1 },
  embedded: { label: 'Keylane, embedded', redises: 1 },
  update: { label: 'Single UPDATE', tuned: true },
  'for-update': { label: 'SELECT FOR UPDATE', tuned: true },
  optimistic: { label: 'Version column', tuned: true },
  advisory: { label: 'Advisory lock', tuned: true },
  mutex: { label: 'In-process mutex' },
  spin: { label: 'SETNX spin lock', redises: 1 },
  pubsub: { label: 'Pub/sub lock', redises: 1 },
  redlock: { label: 'Redlock, 3 servers', approach: 'pubsub', redises: 3 },
  bullmq: { label: 'BullMQ, one at a time', workers: 1, redises: 1 },
  groupmq: { label: 'GroupMQ', workers: 1, redises: 1 },
  'no-lock': { label: 'No lock', kind: 'control' },
  'early-release': { label: 'Lock released before commit', kind: 'control' },
  'two-mutexes': { label: 'Mutex, two processes', kind: 'control', approach: 'mutex', apis: 2 },
} satisfies Record<string, Contender>;

export type ContenderName = keyof typeof roster;
export const CONTENDERS: Record<ContenderName, Contender> = roster;

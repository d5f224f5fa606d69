import type { Redis } from 'ioredis';
import { Cluster } from 'ioredis';
import { unavailable } from '../input/problem';
import type { RedisClient } from './connect';
import { primariesOf } from './connect';
import type { DurabilitySettings } from './durability';
import { confirmationOf, durabilityFault, shortageFault } from './durability';
import type { RedisFacts } from './facts';
import { readRedisFacts } from './facts';

/**
 * The share of maxmemory up to which each kind of write is allowed. At maxmemory, Redis refuses
 * even the commands that drain a queue, so intake stops well before. Lasting data, such as carts,
 * stops sooner still, so that it can never close intake by itself.
 */
const MEMORY_SHARE = { lasting: 0.5, ordinary: 0.8, urgent: 0.9 };
/** Facts are read again after this long, or once this process has sent this share of maxmemory. */
const FACTS_FRESH_MS = 1000;
const FACTS_FRESH_SHARE = 0.005;

type WriteKind = keyof typeof MEMORY_SHARE;

interface Reading {
  facts: RedisFacts;
  stream: unknown;
  readAt: number;
  bytesSince: number;
}

export interface Write {
  /** Any key in the slot that is written. */
  key: string;
  bytes: number;
  urgent: boolean;
}

export function memoryFault(facts: RedisFacts, kind: WriteKind): string | undefined {
  if (facts.maxBytes === 0 || facts.usedBytes <= facts.maxBytes * MEMORY_SHARE[kind]) return;
  return kind === 'lasting'
    ? 'Redis has used half of its maxmemory, and the rest is kept for jobs.'
    : 'Redis is close to its maxmemory; intake resumes as queued jobs drain.';
}

/** Lets a write through only while Redis has room for it and will keep it. */
export class RedisGuard {
  private readonly readings = new WeakMap<Redis, Reading>();
  private readonly slots = new Map<string, number>();

  constructor(
    private readonly client: RedisClient,
    private readonly settings: DurabilitySettings,
  ) {}

  /**
   * Gives why a primary could lose accepted jobs, and why a primary has too few replicas for now.
   */
  async faults(): Promise<{ durability?: string; shortage?: string }> {
    const readings = await Promise.all(primariesOf(this.client).map((node) => this.read(node)));
    const first = (rule: typeof durabilityFault): string | undefined =>
      readings.map(({ facts }) => rule(facts, this.settings)).find(Boolean);
    return { durability: first(durabilityFault), shortage: first(shortageFault) };
  }

  /** Throws unless every primary would take an ordinary write. */
  async assertOpen(): Promise<void> {
    for (const node of primariesOf(this.client))
      this.admit((await this.read(node)).facts, 'ordinary');
  }

  /** Throws unless there is room for data that stays until it expires, such as a cart. */
  async assertRoomToStore(bytes: number): Promise<void> {
    for (const node of primariesOf(this.client)) {
      const reading = await this.read(node);
      const fault = memoryFault(reading.facts, 'lasting');
      if (fault) throw unavailable(fault);
      reading.bytesSince += bytes;
    }
  }

  /** Resolves once `write` has run and is as durable as the settings ask. */
  async keep<T>({ key, bytes, urgent }: Write, write: () => Promise<T>): Promise<T> {
    const node = await this.primaryFor(key);
    const reading = await this.read(node);
    this.admit(reading.facts, urgent ? 'urgent' : 'ordinary');
    reading.bytesSince += bytes;
    const written = await write();
    const confirmation = confirmationOf(reading.facts, this.settings);
    if (!confirmation) return written;
    const confirmed = await confirmation.wait(node);
    // WAIT confirms only writes made on its own connection.
    const sameConnection = node.stream === reading.stream && node === (await this.primaryFor(key));
    if (!confirmed || !sameConnection) {
      throw unavailable(`Redis could not confirm the request on ${confirmation.place}.`);
    }
    return written;
  }

  private admit(facts: RedisFacts, kind: WriteKind): void {
    const { settings } = this;
    const fault =
      durabilityFault(facts, settings) ??
      shortageFault(facts, settings) ??
      memoryFault(facts, kind);
    if (fault) throw unavailable(fault);
  }

  private async read(node: Redis): Promise<Reading> {
    const last = this.readings.get(node);
    if (
      last?.stream === node.stream &&
      last !== undefined &&
      performance.now() - last.readAt < FACTS_FRESH_MS &&
      last.bytesSince < (last.facts.maxBytes || Infinity) * FACTS_FRESH_SHARE
    ) {
      return last;
    }
    const facts = await readRedisFacts(node);
    const reading = { facts, stream: node.stream, readAt: performance.now(), bytesSince: 0 };
    this.readings.set(node, reading);
    return reading;
  }

  private async primaryFor(key: string): Promise<Redis> {
    const { client } = this;
    if (!(client instanceof Cluster)) return client;
    const slot = this.slots.get(key) ?? (await client.cluster('KEYSLOT', key));
    this.slots.set(key, slot);
    const address = client.slots[slot]?.[0];
    const node = primariesOf(client).find(
      ({ options }) => `${options.host}:${options.port}` === address,
    );
    if (node) return node;
    client.refreshSlotsCache();
    throw unavailable('The Redis cluster has no primary for this lane.');
  }
}

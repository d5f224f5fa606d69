import type { Clock } from '../../../shared/platform/pacing/clock';
import type { World } from './world';

/** No message takes longer than this. Most take under 2 ms. */
export const MAX_TRAVEL_MS = 40;

/** The only error, besides a `BatchError`, that a scheduler is meant to meet. */
export class Outage extends Error {}

/** What lies between the processes and the stores. */
export interface Network {
  /** The share of messages that are lost. */
  loss: number;
}

/** A process whose timers and replies stand still while it is frozen, and for good once it is dead. */
export class Process implements Clock {
  isDead = false;
  /** The times in which it was frozen, dead or without an answer from a store. */
  readonly mishaps: { from: number; to: number }[] = [];
  /** Called once, just before the next reply from a store reaches it. */
  beforeNextReply?: () => void;
  private frozen = { from: 0, to: 0 };

  constructor(
    readonly world: World,
    readonly name: string,
    private readonly network: Network,
  ) {}

  get responds(): boolean {
    return !this.isDead && this.world.now >= this.frozen.to;
  }

  /** For how long the others have not heard from it. */
  get silentMs(): number {
    return this.responds ? 0 : this.world.now - this.frozen.from;
  }

  freeze(ms: number): void {
    const { now } = this.world;
    this.frozen = { from: now - this.silentMs, to: Math.max(this.frozen.to, now + ms) };
    this.mishaps.push(this.frozen);
  }

  kill(): void {
    this.freeze(Infinity);
    this.isDead = true;
  }

  now(): number {
    return this.world.now;
  }

  random(): number {
    return this.world.random();
  }

  /** As in Node.js, a timer takes at least a millisecond. */
  after(ms: number, callback: () => void): () => void {
    return this.deliver(Math.max(ms, 1), callback);
  }

  sleep(ms: number): Promise<void> {
    return new Promise((resolve) => void this.after(ms, resolve));
  }

  /** One round trip to a store. The request or the reply may be lost. */
  call<T>(atStore: () => T | Promise<T>): Promise<T> {
    const { world, network } = this;
    return new Promise((resolve, reject) => {
      const fail = (error: unknown): void => {
        if (error instanceof Outage) this.mishaps.push({ from: world.now, to: world.now });
        this.deliver(this.travelMs(), () => reject(error));
      };
      const answer = (value: T): void => {
        const interrupt = this.beforeNextReply;
        this.beforeNextReply = undefined;
        interrupt?.();
        if (world.chance(network.loss)) fail(new Outage('The reply was lost'));
        else this.deliver(this.travelMs(), () => resolve(value));
      };
      if (world.chance(network.loss)) return fail(new Outage('The request was lost'));
      world.after(this.travelMs(), () => {
        try {
          const value = atStore();
          if (value instanceof Promise) value.then(answer, fail);
          else answer(value);
        } catch (error) {
          fail(error);
        }
      });
    });
  }

  private travelMs(): number {
    return this.world.random() * (this.world.chance(0.02) ? MAX_TRAVEL_MS : 2);
  }

  private deliver(ms: number, callback: () => void): () => void {
    const { world } = this;
    const fire = (): void => {
      if (this.isDead) return;
      if (!this.responds) return void (cancel = world.after(this.frozen.to - world.now, fire));
      world.running = this;
      callback();
    };
    let cancel = world.after(ms, fire);
    return () => cancel();
  }
}

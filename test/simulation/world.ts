import { setImmediate as drainPromises } from 'node:timers/promises';

/** Simulated time and chance. All that happens follows from the seed. */
export class World {
  now = 0;
  /** Filled only when a seed is replayed. */
  trace?: string[];
  /** Latest first. */
  private readonly events = [];

  constructor(private state: number) {
    for (let n = 0; n < 4; n += 1) this.random();
  }

  /** From 0 to 1, by a linear congruential generator whose output is mixed. */
  random() {
    this.state = (Math.imul(this.state, 1_664_525) + 1_013_904_223) >>> 0;
    const mixed = Math.imul(this.state ^ (this.state >>> 15), 0x2c1b3c6d);
    return ((mixed ^ (mixed >>> 13)) >>> 0) / 2 ** 32;
  }

  between(min, max) {
    return min + Math.floor(this.random() * (max - min + 1));
  }

  chance(share) {
    return this.random() < share;
  }

  pick(choices) {
    return choices[this.between(0, choices.length - 1)];
  }

  note(text) {
    this.trace?.push(`${this.now.toFixed(1).padStart(9)}  ${text()}`);
  }

  after(ms, callback) {
    const event = { at: this.now + Math.max(ms, 0), callback };
    this.events.splice(this.events.findLastIndex(({ at }) => at > event.at) + 1, 0, event);
    return () => void (event.callback = undefined);
  }

  sleep(ms) {
    return new Promise((resolve) => this.after(ms, resolve));
  }

  /** Runs events until `done` holds. False if that takes longer than `ms`. */
  async runUntil(done, ms) {
    const end = this.now + ms;
    while (!done()) {
      if (!(this.events.at(-1)?.at <= end)) return false;
      const event = this.events.pop();
      this.now = event.at;
      if (!event.callback) continue;
      event.callback();
      await drainPromises();
    }
    return true;
  }
}

/** A process whose timers and replies stand still while it is frozen, and for good once it is dead. */
export class Process {
  dead = false;
  /** It has been asked to stop. */
  leaving = false;
  frozenUntil = 0;

  constructor(
    readonly world: World,
    readonly name: string,
    /** The share of messages that are lost. */
    public loss: number,
  ) {}

  get responds() {
    return !this.dead && this.world.now >= this.frozenUntil;
  }

  freeze(ms) {
    this.frozenUntil = this.world.now + ms;
  }

  now() {
    return this.world.now;
  }

  after(ms, callback) {
    let cancel;
    const fire = () => {
      if (this.responds) callback();
      else if (!this.dead) cancel = this.world.after(this.frozenUntil - this.world.now, fire);
    };
    cancel = this.world.after(ms, fire);
    return () => cancel();
  }

  sleep(ms) {
    return new Promise((resolve) => this.after(ms, resolve));
  }

  /** One round trip to a store. The request or the reply may be lost, or take very long. */
  call(atStore) {
    const { world } = this;
    const travel = () => world.random() * (world.chance(0.03) ? 40 : 2);
    return new Promise((resolve, reject) => {
      const lose = () => this.after(travel(), () => reject(new Error('The connection was lost')));
      const reply = (settle) => (value) =>
        world.chance(this.loss) ? lose() : this.after(travel(), () => settle(value));
      if (world.chance(this.loss)) return void lose();
      world.after(travel(), () => (async () => atStore())().then(reply(resolve), reply(reject)));
    });
  }
}

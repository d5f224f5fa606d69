import { hash, randomUUID } from 'node:crypto';
import { z } from 'zod';
import type { FeatureParts } from '../../../engine/deployment/feature';
import type { Dispatcher } from '../../../engine/intake/dispatcher';
import { checkIdempotencyKey, idempotencyKeyReused } from '../../../engine/operations/submission';
import type { EngineSettings } from '../../../engine/stores/settings';
import type { Page, PageQuery } from '../../../platform/input/paging';
import { readCursor, toPage } from '../../../platform/input/paging';
import { invalid, Problem, unavailable } from '../../../platform/input/problem';
import type { RedisClient } from '../../../platform/redis/connect';
import { promptly } from '../../../platform/redis/promptly';
import type { Line } from '../sales/lines';
import { MAX_QUANTITY, pair } from '../sales/lines';
import { changeLine, removeBought, touch } from './scripts';
import type { CartSettings } from './settings';

const SCAN_STEP = 500;
const SNAPSHOT_TRIES = 20;
/** How long a change without an Idempotency-Key is remembered: past any resend by the driver. */
const RESEND_MEMORY_SECONDS = 10;
/** About the most that one change adds to Redis: a new cart, and the memory of the request. */
const BYTES_PER_CHANGE = 1000;

export interface CartSnapshot {
  lines: Line[];
  /** Never used twice, by any cart. Undefined for an empty one. */
  version?: string;
  /** The earlier versions whose bought units have been taken out. */
  deducted?: string[];
}

export interface ChangedLine {
  line: Line;
  /** An earlier request with the same idempotency key made the change. */
  isRepeat: boolean;
}

function fieldOf({ sku, variant }: Omit<Line, 'quantity'>): string {
  return pair(sku, variant);
}

/** One Redis hash a user. */
export class Carts {
  private readonly redis: RedisClient;
  private readonly settings: EngineSettings & CartSettings;
  private readonly dispatcher: Dispatcher;

  constructor({
    redis,
    settings,
    dispatcher,
  }: Pick<FeatureParts<CartSettings>, 'redis' | 'settings' | 'dispatcher'>) {
    this.redis = redis;
    this.settings = settings;
    this.dispatcher = dispatcher;
  }

  add(userId: string, line: Line, idempotencyKey?: string): Promise<ChangedLine> {
    return promptly(this.change('add', userId, line, idempotencyKey));
  }

  /** A quantity of 0 removes the line. */
  async set(userId: string, line: Line): Promise<Line> {
    if (line.quantity === 0 && !line.variant) await promptly(this.assertPlain(userId, line.sku));
    return (await promptly(this.change('set', userId, line))).line;
  }

  async clear(userId: string): Promise<void> {
    await promptly(this.redis.unlink(this.keysOf(userId)));
  }

  /** By SKU, then variant. The cursor is a position in that order, never HSCAN's own. */
  async page(userId: string, page: PageQuery): Promise<Page<Line>> {
    const after = readCursor(page, z.string()) ?? '';
    const [lines] = await promptly(Promise.all([this.scan(userId), this.inspect(userId)]));
    const rest = lines.filter((line) => fieldOf(line) > after);
    return toPage(rest, page, fieldOf);
  }

  /** The cart as it was at one moment: a scan counts only if the version stood still around it. */
  snapshot(userId: string, maxLines: number): Promise<CartSnapshot> {
    const take = async (): Promise<CartSnapshot> => {
      for (let tries = 0; tries < SNAPSHOT_TRIES; tries += 1) {
        const { size, version, deducted } = await this.inspect(userId);
        if (size === 0) return { lines: [] };
        if (size > maxLines) {
          const detail = `A checkout takes at most ${maxLines} lines; this cart has ${size}.`;
          throw new Problem(422, 'cart_too_large', detail);
        }
        const [lines, later] = [await this.scan(userId), await this.inspect(userId)];
        if (later.version === version) return { lines, version, deducted };
      }
      throw unavailable('The cart kept changing while it was read.');
    };
    return promptly(take());
  }

  /** Takes the bought quantities out, once for each version however often it is called. */
  async removeBought(userId: string, version: string, lines: Line[]): Promise<void> {
    await removeBought(this.redis, this.keysOf(userId), [
      this.settings.cartIdleSeconds,
      ...version.split('.'),
      ...lines.flatMap((line) => [fieldOf(line), line.quantity]),
    ]);
  }

  /** Without its variant, a removal would miss the line and look as if it had worked. */
  private async assertPlain(userId: string, sku: string): Promise<void> {
    const lines = (await this.scan(userId)).filter((line) => line.sku === sku);
    if (lines.length > 0 && lines.every(({ variant }) => variant)) {
      throw invalid('variant', `is required: the cart has this SKU as ${lines[0]?.variant}`);
    }
  }

  private async change(
    mode: 'add' | 'set',
    userId: string,
    line: Line,
    idempotencyKey?: string,
  ): Promise<ChangedLine> {
    const { cartIdleSeconds, cartLines, retentionDays } = this.settings;
    const keyed = idempotencyKey !== undefined;
    const request = keyed ? checkIdempotencyKey(idempotencyKey) : randomUUID();
    if (line.quantity > 0) await this.dispatcher.assertRoomToStore(BYTES_PER_CHANGE);
    const keys = this.keysOf(userId);
    const [status, quantity = 0] = await changeLine(
      this.redis,
      [...keys, `${keys[0]}:request:${request}`],
      [
        ...[cartIdleSeconds, randomUUID(), mode, fieldOf(line), line.quantity],
        ...[cartLines, MAX_QUANTITY, keyed ? retentionDays * 86_400 : RESEND_MEMORY_SECONDS],
      ],
    );
    if (status === 'ok' || status === 'repeat')
      return { line: { ...line, quantity }, isRepeat: keyed && status === 'repeat' };
    if (status === 'key_reused') throw idempotencyKeyReused();
    throw status === 'cart_full'
      ? new Problem(422, status, `A cart holds at most ${cartLines} lines.`, { field: 'sku' })
      : new Problem(422, status, `A line holds at most ${MAX_QUANTITY}.`, { field: 'quantity' });
  }

  private async inspect(userId: string): Promise<Omit<CartSnapshot, 'lines'> & { size: number }> {
    const idle = [this.settings.cartIdleSeconds];
    const [size, generation, revision, bought] = await touch(this.redis, this.keysOf(userId), idle);
    const deducted = bought.map((each) => `${generation}.${each}`);
    return { size, version: `${generation}.${revision}`, deducted };
  }

  private async scan(userId: string): Promise<Line[]> {
    // A map, because HSCAN may give a field twice.
    const quantities = new Map<string, number>();
    let cursor = '0';
    do {
      const step = await this.redis.hscan(this.keysOf(userId)[0], cursor, 'COUNT', SCAN_STEP);
      const [next, entries] = step;
      for (let i = 0; i < entries.length; i += 2) {
        quantities.set(entries[i] as string, Number(entries[i + 1]));
      }
      cursor = next;
    } while (cursor !== '0');
    return [...quantities]
      .sort(([a], [b]) => (a < b ? -1 : 1))
      .map(([field, quantity]) => {
        const [sku = '', variant] = field.split('\t');
        return { sku, variant: variant || undefined, quantity };
      });
  }

  /** Hashed, so that braces or colons in a user id cannot reach another key or slot. */
  private keysOf(userId: string): [cart: string, meta: string] {
    const cart = `${this.settings.redisPrefix}:cart:{${hash('sha256', userId, 'base64url')}}`;
    return [cart, `${cart}:version`];
  }
}

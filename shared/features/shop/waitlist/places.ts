import { createHmac, hash, randomBytes } from 'node:crypto';
import type { DrawView } from './schemas';

/** A position costs a count within one bucket, and a sum over those before it. */
export const BUCKET_SIZE = 1024;
const BUCKETS_PER_DRAW = 1024;

/** A list is in the order of its buckets, and within one in that of its tickets. */
export interface Place {
  bucket: number;
  ticket: string;
}

export interface Draw {
  number: number;
  firstBucket: number;
  seed: string;
  drawnAt: Date | null;
  /** It was made before entrants were kept for good, so some may be missing from its record. */
  partial?: boolean;
}

export const DRAW_COLUMNS =
  'number, first_bucket as "firstBucket", seed, drawn_at as "drawnAt", partial';

export function comparePlaces(a: Place, b: Place): number {
  return a.bucket - b.bucket || Number(a.ticket > b.ticket) - Number(a.ticket < b.ticket);
}

/** The first bucket in which no place has been given out. */
export function bucketAfter(tail: number): number {
  return Math.ceil(tail / BUCKET_SIZE);
}

export function placeInQueue(tail: number): Place {
  return { bucket: Math.floor(tail / BUCKET_SIZE), ticket: tail.toString(16).padStart(14, '0') };
}

/** A draw behind all who have a place, and the tail behind that. */
export function newDraw(number: number, tail: number): { draw: Draw; tail: number } {
  const firstBucket = bucketAfter(tail);
  const draw = { number, firstBucket, seed: randomBytes(32).toString('hex'), drawnAt: null };
  return { draw, tail: (firstBucket + BUCKETS_PER_DRAW) * BUCKET_SIZE };
}

export function hashOfSeed(seed: string): string {
  return hash('sha256', seed);
}

export function ticketOf(seed: string, userId: string): string {
  return createHmac('sha256', seed).update(userId).digest('hex');
}

/** Known at joining, so the draw itself has only to show the seed. */
export function placeInDraw({ seed, firstBucket }: Draw, userId: string): Place {
  const ticket = ticketOf(seed, userId);
  const share = parseInt(ticket.slice(0, 4), 16) / 0x10000;
  return { bucket: firstBucket + Math.floor(share * BUCKETS_PER_DRAW), ticket };
}

/** The only way in which a seed leaves the database. */
export function viewOfDraw({ number, seed, drawnAt, partial }: Draw): DrawView {
  const announced = { number, seedHash: hashOfSeed(seed) };
  if (!drawnAt) return announced;
  return { ...announced, seed, drawnAt: drawnAt.toISOString(), partial: partial || undefined };
}

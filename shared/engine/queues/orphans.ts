import { pause } from '../../platform/pacing/waits';
import type { Stores } from '../stores/stores';
import { findLaneBehind } from './backlog';
import { laneKeys } from './keys';
import { readLastNote, removeNotesUpTo } from './notes';

/** Far longer than an API waits between writing notes and adding their envelope. */
export const ORPHAN_AFTER_MS = 10_000;

/**
 * Clears the notes of requests that are in no envelope, so that their jobs do not read as `queued`
 * for ever. An API may have died before it added the envelope, or someone may have removed it.
 */
export async function clearOrphanNotes(
  { redis, settings, log }: Pick<Stores, 'redis' | 'settings' | 'log'>,
  lane: string,
  stopping: AbortSignal,
): Promise<void> {
  const keys = laneKeys(settings.redisPrefix, lane);
  if ((await redis.exists(keys.notes)) === 0) return;
  const { position, number } = await readLastNote(redis, keys);
  await pause(ORPHAN_AFTER_MS, stopping);
  if (stopping.aborted || (await findLaneBehind(redis, settings.redisPrefix, { [lane]: number })))
    return;
  // If Redis has been emptied meanwhile, positions have started again, and low positions belong to new notes.
  if ((await readLastNote(redis, keys)).position < position) return;
  const count = await removeNotesUpTo(redis, keys, position);
  if (count > 0) log.warn({ lane, count }, 'Requests were in no envelope, and now read as unknown');
}

// Sign-outs are kept in both stores, since the console is needed most while one of them is down.
import type { Stores } from '../../../shared/engine/stores/stores';
import { unavailable } from '../../../shared/platform/input/problem';
import { withDeadline } from '../../../shared/platform/pacing/waits';
import { query } from '../../../shared/platform/postgres/connect';

const FIRST_ANSWER_MS = 2000;
const SECOND_ANSWER_MS = 250;

/** Gives the answer of one store or both. */
async function answersOf<T>(asked: Promise<T>[]): Promise<T[]> {
  await withDeadline(Promise.any(asked), FIRST_ANSWER_MS, 'A store').catch((error) => {
    throw unavailable('Redis and PostgreSQL are unavailable.', error);
  });
  const answers = await Promise.allSettled(
    asked.map((each) => withDeadline(each, SECOND_ANSWER_MS, 'A store')),
  );
  return answers.flatMap((each) => (each.status === 'fulfilled' ? [each.value] : []));
}

function redisKey({ settings }: Stores, id: string): string {
  return `${settings.redisPrefix}:ended-session:${id}`;
}

export async function endSession(stores: Stores, id: string, expiresAt: number): Promise<void> {
  await answersOf<unknown>([
    stores.redis.set(redisKey(stores, id), '', 'PXAT', expiresAt),
    query(
      stores.db,
      `with forgotten as (delete from keylane.ended_sessions where expires_at < now())
       insert into keylane.ended_sessions (id, expires_at) values (?, ?) on conflict do nothing`,
      [id, new Date(expiresAt)],
    ),
  ]);
}

export async function hasEnded(stores: Stores, id: string): Promise<boolean> {
  const stored = query(stores.db, 'select from keylane.ended_sessions where id = ?', [id]);
  const counts = await answersOf([
    stores.redis.exists(redisKey(stores, id)),
    stored.then((rows) => rows.length),
  ]);
  return counts.some((count) => count > 0);
}

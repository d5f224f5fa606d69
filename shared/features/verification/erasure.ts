import type { Eraser } from '../../engine/erasure/eraser';
import { ROWS_AT_ONCE, untilNoneLeft } from '../../engine/erasure/eraser';
import { ERASED } from '../../engine/erasure/person';
import type { Database } from '../../platform/postgres/connect';
import { query } from '../../platform/postgres/connect';
import { withdrawDeliveries } from '../deliveries/stage';
import { verificationFamily } from './operations';
import type { Recipient } from './recipient';
import { recipientKey } from './recipient';

const RENAME_VERIFICATIONS = `
  update keylane.verifications set recipient = split_part(recipient, ':', 1) || ':${ERASED}:' || id,
    status = case when status = 'consumed' then status else 'cancelled' end
  where id = any(?::uuid[])`;

export const verificationEraser: Eraser<{ db: Database }> = {
  aliases: ({ recipient }) =>
    recipient
      ? [
          [recipient.to, ERASED],
          [recipientKey(recipient as Recipient), `${recipient.channel}:${ERASED}`],
        ]
      : [],
  steps: [
    async ({ db }, { person: { recipient } }) => {
      if (!recipient) return 'done';
      const key = recipientKey(recipient as Recipient);
      const sql = `select id from keylane.verifications where recipient = ? limit ${ROWS_AT_ONCE}`;
      const ids = (await query<{ id: string }>(db, sql, [key])).map(({ id }) => id);
      return untilNoneLeft(db, verificationFamily, [
        { sql: RENAME_VERIFICATIONS, values: [ids] },
        ...withdrawDeliveries(ids),
        { sql: 'delete from keylane.contacts where recipient = ?', values: [key] },
        { sql: 'delete from keylane.refused_sends where recipient = ?', values: [key] },
      ]);
    },
  ],
};

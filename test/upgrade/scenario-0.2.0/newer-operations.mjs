// The release's APIs had this module, and its workers did not.
import { defineOperation, identifier, succeed, z } from 'keylane';

export const empty = defineOperation({
  name: 'empty',
  schema: z.strictObject({ wallet: identifier }),
  keys: ({ wallet }) => `wallet:${wallet}`,
  async handle(trx, { input }) {
    await trx('wallets').where({ id: input.wallet }).update({ cents: 0 });
    return succeed({ balance: 0 });
  },
});

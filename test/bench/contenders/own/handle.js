const { reserve } = require('./handler');
const { definition, keylane, orderOf } = require('./rule');

const { defineOperation, reject, succeed } = keylane;

exports.reserve = defineOperation({
  ...definition,
  async handle(trx, job) {
    return (await reserve(trx, orderOf(job))) ? succeed({ orderId: job.id }) : reject('sold_out');
  },
});

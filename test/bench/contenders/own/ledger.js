const { definition, keylane, orderOf } = require('./rule');

const { defineOperation, reject, succeed, tableLedger } = keylane;

exports.reserve = defineOperation({
  ...definition,
  ledger: tableLedger({ table: 'stock', key: 'sku', ids: ({ sku }) => sku }),
  decide(stock, job) {
    const row = stock.get(job.input.sku);
    if (!row?.available) return reject('sold_out');
    stock.set(job.input.sku, { available: row.available - 1, held: row.held + 1 });
    stock.insert('orders', orderOf(job));
    return succeed({ orderId: job.id });
  },
});

/** Gives whether the order was placed. Inside Keylane it needs no lock. */
exports.reserve = async (trx, order, { lock = false } = {}) => {
  const stock = () => trx('stock').where({ sku: order.sku });
  const row = await (lock ? stock().forUpdate() : stock()).first();
  if (!row?.available) return false;
  await stock().update({ available: row.available - 1, held: row.held + 1 });
  await trx('orders').insert(order);
  return true;
};

// What the own operations share. It is JavaScript because `keylane --operations` loads it.
const keylane = require(`${process.env.CHECKOUT ?? '../../../..'}/dist`);

const { identifier, z } = keylane;

const definition = {
  name: 'reserve',
  schema: z.strictObject({ sku: identifier, userId: identifier, holdSeconds: z.int().min(1) }),
  keys: ({ sku }) => `stock:${sku}`,
};

function orderOf({ id, input: { sku, userId, holdSeconds } }) {
  return { id, sku, user_id: userId, expires_at: new Date(Date.now() + holdSeconds * 1000) };
}

module.exports = { keylane, definition, orderOf };

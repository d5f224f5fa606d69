// A stand-in for a payment provider. Like a real one, it charges once for one idempotency key.
const charges = new Map();

export async function charge({ card, idempotencyKey }) {
  if (card === 'declined') return { paid: false };
  if (!charges.has(idempotencyKey)) {
    charges.set(idempotencyKey, { id: `pay_${crypto.randomUUID().slice(0, 8)}`, paid: true });
  }
  return charges.get(idempotencyKey);
}

export async function refund(paymentId) {
  console.log(`Refunded ${paymentId}`);
}

// Keylane as a library, with its callers in the same process:  embedded.ts <api|intake>
import { drive, senderOf } from '../load/drive';
import type { Plan, Request } from '../load/plan';
import { serveControl } from '../rig/control';
import { product } from './product';

/** The intake only queues, and does so faster than HTTP could. */
async function main(role: string): Promise<void> {
  const worker = role !== 'intake';
  const keylane = await product.createKeylane({ worker });
  const ask = ({ type, body, key }: Request) =>
    keylane[worker ? 'run' : 'submit'](type, body, { idempotencyKey: key });
  await serveControl({ ask, drive: (plan: Plan) => drive(plan, async () => senderOf(ask)) });
}

void main(process.argv[2]);

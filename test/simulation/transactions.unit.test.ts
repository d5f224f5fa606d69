import { Portion } from '../../shared/engine/scheduling/portion';
import { BatchError } from '../../shared/engine/scheduling/ports';
import { Transactions } from '../../shared/engine/scheduling/transactions';

test("a suspect's job that met a locked row does not fail the first time that it throws", async () => {
  const job = { id: 'a', type: 'pay', keys: ['account:1'] };
  const entry = { position: 1, state: 'ready', jobs: [job], tries: 0, lapses: 3 };
  const portion = new Portion({ token: 't', claimedAt: 0, leaseMs: 5000 }, [entry] as never);
  const errors = [new BatchError('blocked', 'lock timeout'), new BatchError('defect', 'A hiccup')];
  const endings = [];
  const ports = {
    operations: { ledgerOf: () => undefined, knows: () => true },
    clock: { now: () => 0, random: () => 0 },
    table: {
      async settle({ end }) {
        if (errors.length > 0) throw errors.shift();
        endings.push(...end.map(({ ending }) => ending));
        return { final: [], parkedKeys: [], unfinished: [] };
      },
    },
  };

  const terms = { batchSize: 1, lockWaitMs: 100, onEnded: () => undefined };
  await new Transactions(ports as never, portion, terms).work();
  expect(endings).toEqual([]);
});

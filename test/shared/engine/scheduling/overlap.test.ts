import { Admission } from '../../../../shared/engine/scheduling/admission';
import { PostgresLanes } from '../../../../shared/engine/workers/postgres-lanes';
import { embed, stackPerTest } from '../../../support/stack';
import { range } from '../../../support/until';

const t = stackPerTest();
afterEach(() => jest.restoreAllMocks());

test.each(['before', 'after'])(
  'a backlog keeps its order if an overlapped batch fails %s its commit',
  async (when) => {
    await t.stack.open();
    const keylane = await embed(t.stack, { worker: false });
    await keylane.submit('item.create', { sku: 'hot', stock: 15_000 });
    const ids = [];
    for (const round of range(20)) {
      const buy = (user) => keylane.submit('purchase', { sku: 'hot', userId: `${round}-${user}` });
      ids.push(...(await Promise.all(range(1000).map(buy))).map(({ id }) => id));
    }
    const admit = jest.spyOn(Admission.prototype, 'admit');
    const { settle } = PostgresLanes.prototype;
    let hasFailed = false;
    jest.spyOn(PostgresLanes.prototype, 'settle').mockImplementation(async function (batch) {
      if (hasFailed || admit.mock.calls.filter(([pass]) => pass.mayOverlap).length < 2)
        return settle.call(this, batch);
      hasFailed = true;
      if (when === 'after') await settle.call(this, batch);
      throw new Error('The connection broke');
    });

    await t.stack.worker();
    await keylane.wait(ids.at(-1), { timeoutMs: 50_000 });
    expect(hasFailed).toBe(true);
    const decided = await t.stack.sql(
      `select id, status from keylane.jobs where type = 'purchase' order by sequence`,
    );
    expect(decided.map(({ id }) => id)).toEqual(ids);
    expect(decided.findIndex(({ status }) => status !== 'succeeded')).toBe(15_000);
  },
);

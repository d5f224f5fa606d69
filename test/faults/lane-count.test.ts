import { setTimeout as sleep } from 'node:timers/promises';
import { findOvertakings } from '../../services/cli/drill/order';
import { defineTask, z } from '../../index';
import { beginLaneChange, LaneChange } from '../../shared/engine/lanes/resize';
import { Command, KEYLANE, keylane } from '../support/command';
import { buyInTurn, expectCleanAudit, expectFirstToWin, lanesOf } from '../support/promises';
import { stackPerTest } from '../support/stack';
import { range, tally, until } from '../support/until';

const t = stackPerTest();
const setLanes = (count) => keylane(['lanes', 'set', `${count}`], t.stack.env);
const untilLanes = (api, count) =>
  until(async () =>
    expect((await lanesOf(api)).filter(({ name }) => name.startsWith('sales'))).toHaveLength(count),
  );

/** Buyers send purchases and checkouts through the APIs in turn. Any refusal fails the test. */
function load(apis) {
  let loading = true;
  const sent = [];
  const buyers = range(4).map(async (buyer) => {
    for (let n = buyer; loading; n += 1) {
      const lines = [{ sku: n % 8 }, { sku: (n + 3) % 8 }];
      const [route, body] = n % 5 ? ['purchases', lines[0]] : ['checkouts', { lines }];
      const sentAt = performance.now();
      const job = await apis[n % apis.length].accept(`/v1/${route}`, { userId: buyer, ...body });
      sent.push({ job, sentAt, acknowledgedAt: performance.now() });
      await new Promise((resolve) => setTimeout(resolve, 20));
    }
  });
  const ended = Promise.all(buyers);
  ended.catch(() => undefined);
  return async function expectAllInOrder() {
    loading = false;
    await ended;
    for (const each of sent) each.job = await apis[0].settled(each.job);
    expect(tally(sent.map(({ job }) => job))).toEqual({ succeeded: sent.length });
    expect(findOvertakings(sent)).toEqual([]);
    await expectCleanAudit(t.stack);
  };
}

async function openShop(api) {
  await Promise.all(range(8).map((sku) => api.run('/v1/items', { sku, stock: 100_000 })));
}

test('the count goes up and down under load, beside a resting task and a hold', async () => {
  await t.stack.open();
  const resting = defineTask({
    name: 'resting',
    schema: z.object({}),
    keys: () => 'k',
    backoffMs: 600_000,
    run: () => Promise.reject(new Error('down')),
  });
  const options = { operations: [resting] };
  await Promise.all([t.stack.worker(options), t.stack.worker(options)]);
  const apis = [await t.stack.api(options), await t.stack.api(options)];
  await openShop(apis[0]);
  const task = await apis[0].accept('/v1/operations/resting', {});
  const hold = await apis[0].run('/v1/purchases', { sku: 1, userId: 'ada', holdSeconds: 600 });
  const expectAllInOrder = load(apis);
  for (const count of [16, 3]) {
    expect(await setLanes(count)).toMatchObject({ code: 0 });
    await untilLanes(apis[1], count);
  }
  await expectAllInOrder();
  expect((await apis[0].run(`/v1/orders/${hold.result.orderId}/confirm`)).status).toBe('succeeded');
  expect((await apis[0].accept(`/v1/jobs/${task.id}/cancel`)).cancelled).toBe(true);
});

test('a change goes on after its command and a worker are killed in the middle', async () => {
  await t.stack.open({ KEYLANE_LEASE_MS: '1000' });
  const [api, worker] = await Promise.all([t.stack.api(), t.stack.workerProcess()]);
  await openShop(api);
  const expectAllInOrder = load([api]);
  const command = t.stack.adopt(
    new Command([...KEYLANE, 'lanes', 'set', '7'], { env: t.stack.env }),
  );
  await until(
    async () =>
      (await t.stack.sql('select from keylane.deployment where layout_step > 0')).length > 0,
  );
  command.signal('SIGKILL');
  await worker.kill();
  expect(await setLanes(9)).toMatchObject({
    code: 1,
    output: expect.stringContaining('still changing to 7'),
  });
  await worker.start();
  await until(
    async () =>
      (await t.stack.sql('select from keylane.deployment where layout_step = 3 and lane_count = 7'))
        .length > 0,
  );
  await expectAllInOrder();
});

test('a process that was off the roster for one step of a change no longer trusts the step before', async () => {
  const { stores } = await t.stack.open({ KEYLANE_LEASE_MS: '500' });
  const { presence } = await t.stack.join();
  const { step } = await presence.untilKnown();
  await presence.stop();
  await sleep(600);
  await beginLaneChange(stores, 2);
  await new LaneChange(stores).advance();
  await presence.beat();
  const now = presence.layout.step;
  expect(now).toBeGreaterThan(step);
  expect([presence.mayStillRouteBy(now - 1), presence.mayStillRouteBy(now)]).toEqual([false, true]);
});

test('an API that was frozen through a change puts nothing out of order', async () => {
  await t.stack.open({ KEYLANE_LEASE_MS: '1000' });
  const [api, frozen] = await Promise.all([t.stack.api(), t.stack.apiProcess(), t.stack.worker()]);
  await api.run('/v1/items', { sku: 'a', stock: 4 });
  await frozen.process.freeze();
  expect(await setLanes(7)).toMatchObject({ code: 0 });
  await api.accept('/v1/lanes/pause');
  const jobs = await buyInTurn(api, 'a', 3);
  frozen.process.thaw();
  jobs.push(
    await until(() => frozen.accept('/v1/purchases', { sku: 'a', userId: 'eve' })),
    ...(await buyInTurn(api, 'a', 2)),
  );
  await api.accept('/v1/lanes/resume');
  await expectFirstToWin(api, jobs, 4);
  expect((await keylane(['lanes', 'pause', 'Sales-6'], t.stack.env)).stdout).toBe(
    'Paused sales-6\n',
  );
  expect(await setLanes(4)).toMatchObject({
    code: 1,
    output: expect.stringContaining('Some lanes are paused'),
  });
});

// Jest has a module loader of its own, which OpenTelemetry cannot hook, so these use real processes.
import { readFileSync } from 'node:fs';
import path from 'node:path';
import { SpanStatusCode } from '@opentelemetry/api';
import { ROOT } from '../../../support/command';
import { buyInTurn, expectFirstToWin } from '../../../support/promises';
import { stackPerTest } from '../../../support/stack';
import { until } from '../../../support/until';

const t = stackPerTest();

test.each([
  {},
  { addSqlCommenterCommentToQueries: true, enhancedDatabaseReporting: true },
  { enableTraceContextPropagation: true },
])("a sale runs under OpenTelemetry's pg instrumentation with %j", async (config) => {
  await t.stack.open();
  const SPANS_FILE = path.join(t.stack.folder, 'spans');
  const env = {
    NODE_OPTIONS: `--require "${path.join(ROOT, 'test/support/instrument-pg.js')}"`,
    PG_INSTRUMENTATION: JSON.stringify(config),
    SPANS_FILE,
  };
  const spans = (wanted: string) =>
    readFileSync(SPANS_FILE, 'utf8')
      .split('\n')
      .slice(0, -1)
      .map((line) => JSON.parse(line))
      .filter(({ event, name }) => event === wanted && name.startsWith('pg.query'));
  const batchSpans = () =>
    spans('end').filter(({ attributes }) => /^begin\b.*;/is.test(attributes['db.query.text']));

  const [, api] = await Promise.all([t.stack.workerProcess({ env }), t.stack.apiProcess({ env })]);
  await api.untilReady();
  await api.run('/v1/items', { sku: 'a', stock: 2 });
  await expectFirstToWin(api, await buyInTurn(api, 'a', 3), 2);

  const started = spans('start').map(({ id }) => id);
  await until(() => {
    const ended = new Set(spans('end').map(({ id }) => id));
    expect(started.filter((id) => !ended.has(id))).toEqual([]);
  });
  expect(batchSpans()).not.toEqual([]);

  await t.stack.sql('alter table keylane.items rename to away');
  await api.accept('/v1/purchases', { sku: 'a', userId: 'ada' });
  await until(() => batchSpans().some(({ status }) => status.code === SpanStatusCode.ERROR));
});

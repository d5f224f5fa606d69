import { hash } from 'node:crypto';
import { migrations } from '../../../../migrations';
import { otherThan } from '../../../support/providers';
import { range, tally } from '../../../support/until';
import { codeDeployment } from './deployment';

const t = codeDeployment();
const { stack, mail, send, check, post } = t;

const scopesOf = (jobs) => [...new Set(jobs.flatMap(({ scope }) => scope ?? []))];

async function useUpSendsAndAttempts(to, more = {}) {
  await send(to, more);
  const wrong = otherThan(await mail.code(to));
  for (const attempt of range(5)) {
    await check(to, wrong);
    if (attempt < 4) await send(to, more);
  }
}

test('forty spellings of one mailbox, on all lanes at once, share five sends', async () => {
  const jobs = await Promise.all(range(40).map((tag) => send(`ada+${tag}@example.com`)));
  expect(tally(jobs)).toEqual({ succeeded: 5, too_many_sends: 35 });
  expect(scopesOf(jobs)).toEqual(['recipient']);
  expect((await send('ada@example.com')).reason).toBe('too_many_sends');
  expect((await send('ada+1@example.org')).status).toBe('succeeded');
});

test('a requester gets twenty sends an hour over all lanes, and others are not held up', async () => {
  const requester = '203.0.113.7';
  const jobs = await Promise.all(
    range(80).map((i) => send(`crowd${i}@example.com`, { requester })),
  );
  expect(tally(jobs)).toEqual({ succeeded: 20, too_many_sends: 60 });
  expect(scopesOf(jobs)).toEqual(['requester']);
  expect((await send('+821066660001', { requester })).scope).toBe('requester');
  expect((await send('+821066660001', { requester: '203.0.113.8' })).status).toBe('succeeded');
});

test('a requester gets fifty wrong codes an hour, after which no check of theirs is judged', async () => {
  const requester = 'session-1';
  const targets = range(16).map((i) => `target${i}@example.com`);
  await Promise.all([...targets, 'spared@example.com'].map((to) => send(to)));
  const guesses = targets.flatMap((to) =>
    range(5).map(async () => check(to, otherThan(await mail.code(to)), { requester })),
  );
  const jobs = await Promise.all(guesses);
  expect(tally(jobs)).toEqual({ wrong_code: 50, too_many_attempts: 30 });
  expect(scopesOf(jobs)).toEqual(['requester']);

  const code = await mail.code('spared@example.com');
  const refused = await check('spared@example.com', code, { requester });
  expect(refused).toMatchObject({ reason: 'too_many_attempts', scope: 'requester' });
  expect(refused.retryAfterSeconds).toBeGreaterThan(3000);
  expect((await check('spared@example.com', otherThan(code))).attemptsLeft).toBe(4);
  expect((await check('spared@example.com', code)).status).toBe('succeeded');
});

test('a requester is queued and stored only as a keyed hash', async () => {
  const [to, requester] = ['hashed@example.com', '198.51.100.23'];
  await t.api.accept('/v1/lanes/pause');
  const body = { channel: 'email', to, requester };
  const jobs = [
    await t.api.accept('/v1/verifications', body),
    await t.api.accept('/v1/verifications/check', { ...body, code: '123456' }),
  ];
  const { redis } = stack.stores;
  const queued = [];
  for (const key of await redis.keys(`${stack.env.KEYLANE_REDIS_PREFIX}*`)) {
    if ((await redis.type(key)) === 'hash') queued.push(await redis.hgetall(key));
  }
  await t.api.accept('/v1/lanes/resume');
  for (const job of jobs) await t.api.settled(job);

  const tables = await stack.sql(`select tablename from pg_tables where schemaname = 'keylane'`);
  const rows = await Promise.all(
    tables.map(({ tablename }) => stack.sql('select * from keylane.??', [tablename])),
  );
  expect(JSON.stringify(queued)).toContain('requester');
  const everything = JSON.stringify([queued, rows, stack.logs]);
  for (const form of [
    requester,
    hash('sha256', requester),
    hash('sha256', requester, 'base64url'),
  ]) {
    expect(everything.includes(form)).toBe(false);
  }
});

test('a refusal names the wait of the limit that lasts longest', async () => {
  const to = 'stuck@example.com';
  await useUpSendsAndAttempts(to);
  expect((await send(to)).retryAfterSeconds).toBeGreaterThan(3000);
});

describe("lifting a recipient's limits", () => {
  const lift = (...rest) => post('/v1/contacts/lift-limits', ...rest);

  test('lets a fresh code go out at once, and the limits then count anew', async () => {
    const to = 'helped@example.com';
    await useUpSendsAndAttempts(to);
    expect((await lift(' Helped@example.com')).result).toEqual({ channel: 'email', to });
    const { result } = await send(to);
    expect(await t.api.get(`/v1/verifications/${result.verificationId}`)).toMatchObject({
      attemptsLeft: 5,
    });
    const more = await Promise.all(range(6).map((i) => send(to, { purpose: `p${i}` })));
    expect(tally(more)).toEqual({ succeeded: 4, too_many_sends: 2 });
  });

  test('ends a cooldown, keeps a good code, and covers every spelling', async () => {
    const to = 'kept+a@example.com';
    const first = await send(to);
    await lift(to);
    expect((await send(to)).result.verificationId).toBe(first.result.verificationId);
    await Promise.all(range(4).map((i) => send(to, { purpose: `p${i}` })));
    await lift('kept@example.com');
    expect((await send(to, { purpose: 'login' })).status).toBe('succeeded');
  });

  test("lifts a requester's only if it is named", async () => {
    const env = {
      KEYLANE_REQUESTER_SENDS_PER_HOUR: '1',
      KEYLANE_REQUESTER_WRONG_CODES_PER_HOUR: '1',
    };
    const strict = await stack.api({ env });
    const [to, office] = ['office@example.com', { requester: 'office' }];
    await send(to, office, strict);
    const code = await mail.code(to);
    await check(to, otherThan(code), office, strict);
    const tryBoth = async () => [
      await send(to, office, strict),
      await check(to, code, office, strict),
    ];
    await lift(to);
    expect(await tryBoth()).toMatchObject([{ scope: 'requester' }, { scope: 'requester' }]);
    await lift(to, office);
    expect(tally(await tryBoth())).toEqual({ succeeded: 2 });
  });
});

test('the migration counts the sends of the last hour as the lanes do', async () => {
  const sends = [
    'Mi.Grate+a@gmail.com',
    'migrate@googlemail.com',
    '민.지+x@example.com',
    '+821066660002',
  ];
  for (const to of sends) await send(to);
  const COUNTS = `select id, sum((use->>'count')::int)::int as sent, max((use->>'until')::bigint) as until
    from keylane.allowances, json_array_elements(uses) use
    where id not like 'requester%' group by id order by id`;
  const counted = await stack.sql(COUNTS);
  const trx = await stack.stores.db.transaction();
  try {
    await trx.raw(`drop table keylane.allowances;
      alter table keylane.verifications drop column pass_id, drop column job_id;
      create table keylane.sms_minutes (minute, sent) as select date_trunc('minute', created_at), count(*)
      from keylane.outbox where kind = 'sms' group by 1`);
    await trx.raw(migrations.find(({ name }) => name.startsWith('009')).sql);
    expect((await trx.raw(COUNTS)).rows).toEqual(counted);
  } finally {
    await trx.rollback();
  }
});

import crypto from 'node:crypto';
import { verificationChecks } from '../../../../shared/features/verification/audit';
import { verificationView } from '../../../../shared/features/verification/reads';
import { API_KEY } from '../../../support/caller';
import { MailServer, otherThan, TwilioServer } from '../../../support/providers';
import { Stack } from '../../../support/stack';
import { range, tally, until } from '../../../support/until';

const stack = new Stack();
let api, second, mail, twilio;

beforeAll(async () => {
  mail = stack.adopt(await new MailServer().start());
  twilio = stack.adopt(await new TwilioServer().start());
  await stack.open({ ...mail.env, ...twilio.env });
  await stack.worker();
  [api, second] = [await stack.api(), await stack.api()];
});
afterAll(() => stack.stop());
afterEach(() => jest.restoreAllMocks());

const send = (to, more = {}, via = api) =>
  via.run('/v1/verifications', { channel: 'email', to, ...more });
const check = (to, code, more = {}, via = api) =>
  via.run('/v1/verifications/check', { channel: 'email', to, code, ...more });
const consume = (id) => api.run(`/v1/verifications/${id}/consume`);
const read = (job) => api.get(`/v1/verifications/${job.result.verificationId}`);
const either = (index) => (index % 2 ? api : second);

test('a sign-up goes from a code in the mail to a registered recipient', async () => {
  const sent = await send(' Ada@Example.COM ');
  const to = 'ada@example.com';
  const { verificationId } = sent.result;
  expect(sent).toMatchObject({ key: `email:${to}`, result: { to, resendAfterSeconds: 30 } });
  expect(Date.parse(sent.result.expiresAt) - Date.parse(sent.finishedAt)).toBe(600_000);
  const code = await mail.code(to);
  expect(mail.to(to)[0].head).toMatch(/^From: Shop <shop@example.com>/m);
  expect(mail.to(to)[0].text).toContain('valid for 10 min');
  await until(async () => (await read(sent)).delivery.status === 'sent');
  expect(verificationView.strict().parse(await read(sent))).toMatchObject({
    status: 'pending',
    attemptsLeft: 5,
    delivery: { attempts: 1, error: null },
  });

  expect((await consume(verificationId)).reason).toBe('not_verified');
  expect((await check(to, code, { purpose: 'login' })).reason).toBe('no_pending_code');
  const passed = await check('ADA@example.com', `${code.slice(0, 3)} ${code.slice(3)}\n`);
  expect((await send(to)).reason).toBe('already_verified');

  const uses = await Promise.all(range(10).map(() => consume(passed.result.verificationId)));
  expect(tally(uses)).toEqual({ succeeded: 1, already_consumed: 9 });
  expect(uses.find(({ result }) => result)).toMatchObject({
    key: `email:${to}`,
    result: { channel: 'email', to, purpose: 'signup' },
  });
  expect((await read(sent)).status).toBe('consumed');
  expect((await send(to, { purpose: 'Sign-Up' })).reason).toBe('already_registered');
  expect((await send(to, { purpose: 'login' })).status).toBe('succeeded');
  await api.run('/v1/contacts/release', { channel: 'email', to });
  expect((await send(to)).status).toBe('succeeded');
});

test('200 simultaneous sends to one address through two APIs deliver one message', async () => {
  const spellings = ['rush@example.com', 'RUSH@example.com', ' rush@EXAMPLE.com'];
  const jobs = await Promise.all(range(200).map((i) => send(spellings[i % 3], {}, either(i))));
  expect(tally(jobs)).toEqual({ succeeded: 1, cooldown: 199 });
  expect(
    jobs.every((job) => job.result || (job.retryAfterSeconds > 0 && job.retryAfterSeconds <= 30)),
  ).toBe(true);
  await until(async () => (await api.get('/v1/deliveries?status=queued')).data.length === 0);
  expect(mail.to('rush@example.com')).toHaveLength(1);
});

test('of ten right checks at once, one succeeds', async () => {
  await send('ten@example.com');
  const code = await mail.code('ten@example.com');
  const jobs = await Promise.all(
    range(10).map((i) => check('ten@example.com', code, {}, either(i))),
  );
  expect(tally(jobs)).toEqual({ succeeded: 1, no_pending_code: 9 });
});

test('of twenty wrong checks at once, five are judged, and the code is then dead', async () => {
  const to = 'twenty@example.com';
  await send(to);
  const code = await mail.code(to);
  const jobs = await Promise.all(range(20).map((i) => check(to, otherThan(code), {}, either(i))));
  expect(tally(jobs)).toEqual({ wrong_code: 5, too_many_attempts: 15 });
  expect(jobs.flatMap((job) => job.attemptsLeft ?? []).sort()).toEqual([0, 1, 2, 3, 4]);
  expect((await check(to, code)).reason).toBe('too_many_attempts');
  expect((await send(to)).reason).toBe('too_many_attempts');
});

test('a code that begins with 0 is sent whole, and verifies even as a JSON number', async () => {
  jest.spyOn(crypto, 'randomInt').mockReturnValue(42);
  await send('zero@example.com');
  await send('zero@example.com', { purpose: 'login' });
  expect(await mail.code('zero@example.com')).toBe('000042');
  expect((await check('zero@example.com', '000042')).status).toBe('succeeded');
  expect((await check('zero@example.com', 42, { purpose: 'login' })).status).toBe('succeeded');
});

test('a wrong code lifts the wait; the resend has the same code and no new attempts', async () => {
  const to = 'typo@example.com';
  const first = await send(to);
  const code = await mail.code(to);
  await check(to, otherThan(code));
  expect((await send(to)).result).toEqual(first.result);
  expect(await mail.code(to, 2)).toBe(code);
  expect(await read(first)).toMatchObject({ attemptsLeft: 4, sends: 2 });
  expect((await send(to)).reason).toBe('cooldown');
});

test('five sends an hour is the limit over all purposes', async () => {
  for (const index of range(5)) await send('five@example.com', { purpose: `p${index}` });
  const refused = await send('five@example.com');
  expect(refused).toMatchObject({ reason: 'too_many_sends', scope: 'recipient' });
  expect(refused.retryAfterSeconds).toBeGreaterThan(3400);
});

test('near its end a code gives way to a fresh one', async () => {
  const to = 'late@example.com';
  const first = await send(to);
  await mail.code(to);
  await stack.sql(
    `update keylane.verifications set expires_at = now() + interval '119 s', resend_at = null where id = ?`,
    [first.result.verificationId],
  );
  const fresh = await send(to);
  expect(fresh.result.verificationId).not.toBe(first.result.verificationId);
  expect((await read(first)).status).toBe('cancelled');
  expect((await check(to, await mail.code(to, 2))).status).toBe('succeeded');
});

test('a passed verification that nobody consumes lapses, and locks no one out', async () => {
  const to = 'tab@example.com';
  const sent = await send(to);
  const passed = await check(to, await mail.code(to));
  await stack.sql(
    `update keylane.verifications set expires_at = now() - interval '1 s' where id = ?`,
    [sent.result.verificationId],
  );
  expect((await read(sent)).status).toBe('expired');
  expect((await consume(passed.result.verificationId)).reason).toBe('expired');
  expect((await send(to)).status).toBe('succeeded');
});

test('a recipient who is registered midway cannot finish a sign-up', async () => {
  const [early, late] = ['early@example.com', 'midway@example.com'];
  await Promise.all([send(early), send(late)]);
  const { result } = await check(late, await mail.code(late));
  for (const to of [early, late]) await api.run('/v1/contacts', { channel: 'email', to });
  expect((await check(early, await mail.code(early))).reason).toBe('already_registered');
  expect((await consume(result.verificationId)).reason).toBe('already_registered');
  await api.run('/v1/contacts/release', { channel: 'email', to: late });
  expect((await consume(result.verificationId)).reason).toBe('expired');
});

test('a repeat with the same Idempotency-Key is the same job', async () => {
  const repeat = () =>
    api.run(
      '/v1/verifications',
      { channel: 'email', to: 'key@example.com' },
      { 'idempotency-key': 'k' },
    );
  expect(await repeat()).toEqual(await repeat());
});

test('messages are in Korean where asked, by SMS and by email', async () => {
  const sms = { channel: 'SMS', country: 'kr', locale: 'ko-KR' };
  expect((await send('010-1234-5678', sms)).key).toBe('sms:+821012345678');
  const code = await twilio.code('+821012345678');
  expect(twilio.messages[0].text).toBe(`인증번호는 ${code}입니다. 10분 안에 입력해 주세요.`);
  expect(Number(twilio.messages[0].form.ValidityPeriod)).toBeLessThanOrEqual(600);
  expect((await check('+82 10 1234 5678', code, { channel: 'sms' })).status).toBe('succeeded');
  await send('minji@example.com', { locale: 'ko_KR' });
  const mailed = await mail.code('minji@example.com');
  expect(mail.to('minji@example.com')[0].text).toContain(`인증번호는 ${mailed}입니다`);
});

test('the hourly SMS cap holds across lanes, and spares email', async () => {
  await stack.sql(`delete from keylane.allowances where id = 'sms'`);
  const capped = await stack.api({ env: { KEYLANE_SMS_PER_HOUR: '7' } });
  const jobs = await Promise.all(
    range(60).map((i) => send(`+8210555500${10 + i}`, { channel: 'sms' }, capped)),
  );
  expect(tally(jobs)).toEqual({ succeeded: 7, too_many_sends: 53 });
  expect(jobs.find(({ reason }) => reason).scope).toBe('deployment');
  expect((await send('free@example.com', {}, capped)).status).toBe('succeeded');
});

test.each([
  ['', { channel: 'sms', to: '010-1234-5678' }, 'country'],
  ['', { channel: 'sms', to: '+8210', country: 'KR' }, 'to'],
  ['', { channel: 'sms', to: '01012345678', country: 'Korea' }, 'country'],
  ['', { channel: 'fax', to: 'a@example.com' }, 'channel'],
  ['', { channel: 'email', to: 'a@example.com\r\nBcc: b@example.com' }, 'to'],
  ['', { channel: 'email', to: 'a@example.com', offer: {} }, 'offer'],
  ['', { channel: 'email' }, 'to'],
  ['', { channel: 'sms', to: '+1 900 555 0199' }, 'to'],
  ['', { channel: 'email', to: 'a@example.com', requester: ' ' }, 'requester'],
  ['', { channel: 'email', to: 'a@example.com', requester: 'x'.repeat(513) }, 'requester'],
  ['', { channel: 'email', to: 'a@example.com', again: 'yes' }, 'again'],
  ['/check', { channel: 'email', to: 'a@example.com', code: '12345' }, 'code'],
  ['/check', { channel: 'email', to: 'a@example.com', code: -12345 }, 'code'],
])('POST /v1/verifications%s with %j is a 400 that names %s', async (path, body, field) => {
  expect(await api.send('POST', `/v1/verifications${path}`, body)).toMatchObject({
    status: 400,
    body: { field },
  });
});

test.each([
  [{ KEYLANE_SECRET: '' }, 'email', 'a@example.com', /KEYLANE_SECRET/],
  [{ SMTP_URL: '' }, 'email', 'a@example.com', /SMTP_URL/],
  [{ TWILIO_FROM: '' }, 'sms', '+821012345678', /TWILIO_FROM/],
  [{ KEYLANE_SMS_COUNTRIES: '' }, 'sms', '+821012345678', /KEYLANE_SMS_COUNTRIES/],
  [{ KEYLANE_SMS_COUNTRIES: 'kr, us' }, 'sms', '+1 416 555 0123', /only to KR, US/],
])('with %j a send is refused at intake', async (env, channel, to, why) => {
  const { status, body } = await (
    await stack.api({ env })
  ).send('POST', '/v1/verifications', { channel, to });
  expect([status, body.detail]).toEqual([400, expect.stringMatching(why)]);
});

test('after the secret changes, a resend issues a code that can be checked', async () => {
  const env = { KEYLANE_SECRET: 'another-secret-of-at-least-32-characters' };
  const to = 'rotated@example.com';
  await send(to, {}, await stack.api({ env: { ...env, KEYLANE_COOLDOWN_SECONDS: '0' } }));
  await send(to);
  expect((await check(to, await mail.code(to))).status).toBe('succeeded');
});

test('unknown ids, admin routes and the absent mailbox', async () => {
  expect((await consume('nonsense')).reason).toBe('not_verified');
  for (const path of ['/v1/verifications/nonsense', '/v1/dev/mailbox']) {
    expect((await api.send('GET', path)).status).toBe(404);
  }
  for (const route of [
    'POST /v1/contacts',
    'POST /v1/contacts/release',
    'POST /v1/contacts/lift-limits',
    'GET /v1/deliveries',
    'POST /v1/deliveries/x/resend',
  ]) {
    const asCaller = { authorization: `Bearer ${API_KEY}` };
    expect((await api.send(...route.split(' '), undefined, asCaller)).status).toBe(403);
  }
});

test('a code shows in no reply, log, Redis command or table, even if a provider quotes it', async () => {
  // Ten digits, so that no time or id contains it by chance.
  const code = '7391582604';
  jest.spyOn(crypto, 'randomInt').mockReturnValue(Number(code));
  const long = await stack.api({ env: { KEYLANE_CODE_DIGITS: '10' } });
  const monitor = await stack.stores.redis
    .duplicate({ enableOfflineQueue: true, lazyConnect: true })
    .monitor();
  stack.adopt({ stop: async () => monitor.disconnect() });
  const commands = [];
  monitor.on('monitor', (_time, words) => {
    const command = words.join(' ');
    if (command.includes(stack.env.KEYLANE_REDIS_PREFIX)) commands.push(command);
  });

  const to = 'quoted@example.com';
  mail.refusals.set(to, ({ text }) => [550, `5.1.1 Unknown: ${text.split('\r')[0]}`]);
  const sent = await send(to, {}, long);
  await until(async () => (await read(sent)).delivery.status === 'failed');
  expect((await read(sent)).delivery).toMatchObject({
    attempts: 1,
    error: 'SMTP 550 5.1.1 at DATA',
  });
  const passed = await check(to, code, {}, long);
  expect(passed.status).toBe('succeeded');
  await until(() =>
    commands.some((command) => command.includes(passed.id) && command.includes('digest')),
  );

  const tables = await Promise.all(
    ['jobs', 'outbox', 'verifications'].map((name) => stack.sql(`select * from keylane.${name}`)),
  );
  const everything = JSON.stringify([sent, passed, await read(sent), stack.logs, commands, tables]);
  for (const form of [code, btoa(code), crypto.hash('sha256', code)]) {
    expect(everything.includes(form)).toBe(false);
  }
});

describe('the audit', () => {
  let passId;

  async function failing(corruption) {
    const trx = await stack.stores.db.transaction();
    try {
      await trx.raw(corruption);
      const names = [];
      for (const { name, sql } of verificationChecks) {
        const { rows } = await trx.raw(sql);
        expect(JSON.stringify(rows)).not.toMatch(new RegExp(`@|\\+82|${passId}`));
        if (rows.length > 0) names.push(name);
      }
      return names;
    } finally {
      await trx.rollback();
    }
  }

  const to = 'audited@example.com';
  const row = `where recipient = 'email:${to}'`;
  const set = (change) => `update keylane.verifications set ${change} ${row}`;
  const again = (
    type,
  ) => `insert into keylane.jobs (id, sequence, accepted_at, finished_at, type, key, status, outcome)
    select gen_random_uuid(), sequence + 1, accepted_at, finished_at, type, key, status, outcome
    from keylane.jobs where key = 'email:${to}' and type = '${type}' and status = 'succeeded'`;

  beforeAll(async () => {
    await send(to);
    const code = await mail.code(to);
    await check(to, otherThan(code));
    await send(to);
    passId = (await check(to, code)).result.verificationId;
    await consume(passId);
  });

  test('finds nothing in what the tests above left', async () => {
    expect(await failing('select')).toEqual([]);
  });

  test.each([
    [set('sent_at = sent_at[1:1]'), 'every send is counted'],
    [`delete from keylane.verifications ${row}`, 'every send is counted'],
    [set('wrong_attempts = 0'), 'every wrong code used up an attempt'],
    [again('verification.check'), 'a code passes once'],
    [set(`status = 'verified'`), 'a verification is consumed once'],
    [`delete from keylane.outbox where target = '${to}'`, 'each send has one delivery'],
    [set('sends_per_hour = 1'), 'no recipient gets more codes in an hour than allowed'],
    [`delete from keylane.contacts ${row}`, 'a sign-up registers its recipient until released'],
    [again('verification.consume'), 'a sign-up registers its recipient until released'],
  ])('catches corruption %#', async (corruption, name) => {
    expect(await failing(corruption)).toContain(name);
  });
});

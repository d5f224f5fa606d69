import { Webhook } from 'standardwebhooks';
import { FaultProxy } from '../../../../services/cli/local/proxy';
import { tidyOutbox } from '../../../../shared/features/deliveries/upkeep';
import { pruneAllowances } from '../../../../shared/features/verification/allowances';
import { guardedSmtpUrl } from '../../../../shared/features/verification/providers/smtp';
import { pruneVerifications } from '../../../../shared/features/verification/records';
import {
  MailServer,
  never,
  Receiver,
  SIGNING_SECRET,
  twilioError,
  TwilioServer,
} from '../../../support/providers';
import { stackPerTest } from '../../../support/stack';
import { range, tally, until } from '../../../support/until';
import { skipRests } from '../../../support/waiting';

const t = stackPerTest();
const NUMBER = '+821012345678';
let api;

async function open(Server, env = {}) {
  const server = t.stack.adopt(await new Server().start());
  await t.stack.open({ ...server.env, ...env });
  api = await t.stack.api();
  return server;
}

const send = (to) =>
  api.run('/v1/verifications', { channel: to.includes('@') ? 'email' : 'sms', to });
const deliveryOf = async (job) =>
  (await api.get(`/v1/verifications/${job.result.verificationId}`)).delivery;
const untilDelivery = (job, expected) =>
  until(async () => expect(await deliveryOf(job)).toMatchObject(expected));
const deliveries = async () => (await api.get('/v1/deliveries')).data;
const logged = (message) => t.stack.logs.some(({ msg }) => msg === message);
const tasks = (where) =>
  t.stack.sql(`select from keylane.waiting where type like 'deliver.%' and ${where}`);

test('an outage opens the breaker, which uses up no attempts, and the backlog follows it', async () => {
  const twilio = await open(TwilioServer, {
    KEYLANE_DELIVERY_CONCURRENCY: '1',
    KEYLANE_DELIVERY_ATTEMPTS: '6',
  });
  twilio.answer = () => twilioError(503, 20503);
  await t.stack.worker();
  const numbers = range(30).map((index) => `+8210555500${10 + index}`);
  await Promise.all(numbers.map(send));
  // Ten open the breaker, and the next is a probe.
  await until(() => twilio.requests.length >= 11);
  expect(logged('Task breaker opened')).toBe(true);
  twilio.answer = () => undefined;
  await until(async () => tally(await deliveries()).sent === 30);
  expect(twilio.messages.map(({ to }) => to).sort()).toEqual(numbers);
  expect((await deliveries()).reduce((sum, { attempts }) => sum + attempts, 0)).toBe(30 + 10);
  expect(logged('Task breaker closed')).toBe(true);
});

test('mail waits out a server that is down', async () => {
  const mail = await open(MailServer);
  await mail.stop();
  await t.stack.worker();
  const jobs = await Promise.all(range(12).map((index) => send(`u${index}@example.com`)));
  await until(() => logged('Task breaker opened'));
  await until(async () => (await deliveries()).some(({ error }) => /ECONNREFUSED/.test(error)));
  await mail.start();
  for (const job of jobs) await untilDelivery(job, { status: 'sent', error: null });
  expect(mail.messages).toHaveLength(12);
});

test('a permanent refusal shows, is not retried, and leaves the breaker closed', async () => {
  const twilio = await open(TwilioServer);
  twilio.answer = ({ text }) => twilioError(400, 21610, `Cannot send "${text}"`);
  await t.stack.worker();
  const jobs = await Promise.all(range(12).map((index) => send(`+8210555500${10 + index}`)));
  for (const job of jobs) {
    await untilDelivery(job, {
      status: 'failed',
      attempts: 1,
      error: 'HTTP 400, Twilio error 21610',
    });
  }
  expect(twilio.requests).toHaveLength(12);
  expect(logged('Task breaker opened')).toBe(false);

  twilio.answer = () => undefined;
  const [first, second] = await Promise.all(jobs.map(deliveryOf));
  await api.accept(`/v1/deliveries/${first.id}/resend`);
  await untilDelivery(jobs[0], { status: 'sent' });
  await t.stack.sql('update keylane.outbox set expires_at = now()');
  expect((await api.send('POST', `/v1/deliveries/${second.id}/resend`)).body.code).toBe(
    'code_expired',
  );
});

test("Twilio's rate limits are waited out, for as long as it asks", async () => {
  const twilio = await open(TwilioServer, { TWILIO_FROM: `MG${'a'.repeat(32)}` });
  const answers = [
    twilioError(400, 21611),
    { ...twilioError(429, 20429), headers: { 'retry-after': '300' } },
  ];
  twilio.answer = () => answers.shift();
  await t.stack.worker();
  const job = await send(NUMBER);
  await untilDelivery(job, {
    status: 'queued',
    attempts: 2,
    error: 'HTTP 429, Twilio error 20429',
  });
  await until(async () => (await tasks(`until > now() + interval '200 s'`)).length === 1);
  await skipRests(t.stack);
  await untilDelivery(job, { status: 'sent', attempts: 3 });
  expect(twilio.messages[0].form.MessagingServiceSid).toMatch(/^MG/);
});

test('mail that is put off is tried until its attempts run out', async () => {
  const mail = await open(MailServer, { KEYLANE_DELIVERY_ATTEMPTS: '2' });
  mail.refusals.set('full@example.com', () => [452, 'Mailbox full']);
  await t.stack.worker();
  await untilDelivery(await send('full@example.com'), {
    status: 'failed',
    attempts: 2,
    error: 'SMTP 452 at DATA',
  });
});

test('a gateway gets a signed call, in the words of the settings, and again if it hangs', async () => {
  const gateway = t.stack.adopt(await new Receiver().start());
  await t.stack.open({
    KEYLANE_SMS_GATEWAY_URL: gateway.url,
    KEYLANE_SMS_GATEWAY_SECRETS: SIGNING_SECRET,
    KEYLANE_SMS_COUNTRIES: 'KR',
    KEYLANE_SMS_TEXT_EN: 'Shop {purpose}:\\n{code}',
    KEYLANE_DELIVERY_TIMEOUT_MS: '500',
  });
  gateway.answer = () => (gateway.requests.length === 1 ? never() : undefined);
  await t.stack.worker();
  api = await t.stack.api();
  const job = await send(NUMBER);
  const code = await gateway.code(NUMBER);
  const [{ raw, headers }] = gateway.messages;
  expect(new Webhook(SIGNING_SECRET).verify(raw, headers)).toEqual({
    id: gateway.requests[0].headers['webhook-id'],
    to: NUMBER,
    text: `Shop signup:\n${code}`,
    expiresAt: job.result.expiresAt,
  });
});

test('a worker without the secret or the settings decides; one that has them sends what is still valid', async () => {
  const mail = await open(MailServer, {
    KEYLANE_COOLDOWN_SECONDS: '0',
    KEYLANE_CODE_RENEW_SECONDS: '600',
  });
  await t.stack.worker({ env: { KEYLANE_SECRET: '', SMTP_URL: '' } });
  const { deployment } = await t.stack.worker({ env: { KEYLANE_SECRET: 'x'.repeat(32) } });
  const [stale, replaced, fresh] = [
    await send('stale@example.com'),
    await send('ada@example.com'),
    await send('ada@example.com'),
  ];
  await t.stack.sql(
    `update keylane.outbox set expires_at = now() where target = 'stale@example.com'`,
  );
  const able = await t.stack.worker();
  await untilDelivery(fresh, { status: 'sent', attempts: 1 });
  await until(async () => (await tasks('true')).length === 0);
  await able.stop();
  expect(mail.messages).toHaveLength(1);
  const typed = {
    channel: 'email',
    to: 'ada@example.com',
    code: await mail.code('ada@example.com'),
  };
  expect((await api.run('/v1/verifications/check', typed)).status).toBe('succeeded');
  await tidyOutbox.step(deployment);
  for (const job of [stale, replaced]) await untilDelivery(job, { status: 'expired', attempts: 0 });
});

test('a message outlives a worker killed while sending it', async () => {
  const twilio = await open(TwilioServer);
  twilio.answer = never;
  const toFail = await t.stack.workerProcess();
  const job = await send(NUMBER);
  await until(() => twilio.requests.length === 1);
  await toFail.kill();
  twilio.answer = () => undefined;
  expect(await tasks(`until < now() + interval '21 s'`)).toHaveLength(1);
  await t.stack.worker();
  await untilDelivery(job, { status: 'sent' });
  expect(twilio.messages[0].text).toBe(twilio.requests[0].text);
});

test('a worker that is stopped mid-send hands the message back', async () => {
  const twilio = await open(TwilioServer);
  twilio.answer = never;
  const worker = await t.stack.worker();
  await send(NUMBER);
  await until(() => twilio.requests.length === 1);
  await worker.stop();
  expect(await deliveries()).toMatchObject([{ status: 'queued', attempts: 0 }]);
  expect(await tasks(`state = 'ready' and tries = 0`)).toHaveLength(1);
});

test('a backlog outlives an emptied Redis, and a worker may start before Redis does', async () => {
  const redis = await t.stack.redis();
  const twilio = await open(TwilioServer, {
    REDIS_URL: redis.url,
    KEYLANE_DELIVERY_CONCURRENCY: '1',
  });
  const deciding = await t.stack.worker({ env: { TWILIO_FROM: '' } });
  await Promise.all(range(10).map((index) => send(`+8210555500${10 + index}`)));
  await deciding.stop();
  await redis.kill();
  await t.stack.worker();
  twilio.answer = async () => {
    if (twilio.requests.length === 1) await redis.command('FLUSHALL');
  };
  await redis.start();
  await until(async () => tally(await deliveries()).sent === 10);
  expect(twilio.messages).toHaveLength(10);
});

test('a message sent while PostgreSQL is away is recorded when it returns', async () => {
  const twilio = await open(TwilioServer);
  const url = new URL(t.stack.env.DATABASE_URL);
  const proxy = t.stack.adopt(await new FaultProxy(Number(url.port)).start());
  url.port = proxy.port;
  await t.stack.worker({ env: { DATABASE_URL: url.href } });
  twilio.answer = () => {
    proxy.refusing = true;
    proxy.cut();
  };
  const job = await send(NUMBER);
  await until(() => logged('Parked jobs delayed; retrying'));
  proxy.refusing = false;
  await untilDelivery(job, { status: 'sent' });
  expect(twilio.requests).toHaveLength(1);
});

test('old verifications and deliveries are pruned, and contacts are not', async () => {
  await open(MailServer);
  const { deployment } = await t.stack.worker();
  const [old, recent] = [await send('old@example.com'), await send('new@example.com')];
  await api.run('/v1/contacts', { channel: 'email', to: 'old@example.com' });
  for (const job of [old, recent]) await untilDelivery(job, { status: 'sent' });
  const longAgo = `now() - interval '8 days'`;
  await t.stack
    .sql(`update keylane.verifications set expires_at = ${longAgo} where recipient like '%old@%';
    update keylane.outbox set finished_at = ${longAgo} where target like 'old@%'`);
  await Promise.all([tidyOutbox.step(deployment), pruneVerifications.step(deployment)]);
  expect((await deliveries()).map(({ target }) => target)).toEqual(['new@example.com']);
  expect(await t.stack.sql('select id from keylane.verifications')).toEqual([
    { id: recent.result.verificationId },
  ]);
  expect((await send('old@example.com')).reason).toBe('already_registered');
});

test('an allowance is pruned once nothing in it counts, and not before', async () => {
  await open(MailServer);
  const { deployment } = await t.stack.worker();
  await send('old@example.com');
  await t.stack.sql(
    `update keylane.allowances set expires_at = expires_at - interval '62 minutes'`,
  );
  await send('new@example.com');
  await pruneAllowances.step(deployment);
  expect(
    await t.stack.sql(
      `select expires_at > now() + interval '55 minutes' as counts from keylane.allowances`,
    ),
  ).toEqual([{ counts: true }]);
});

test.each([
  ['smtp://u:p@mail.example.com:587', 'true'],
  ['smtp://u:p@mail.example.com?requireTLS=false', 'false'],
  ['smtp://mail.example.com', null],
  ['smtp://u:p@127.0.0.1:1025', null],
])('for %s, requireTLS is %s', (url, expected) => {
  expect(new URL(guardedSmtpUrl(url)).searchParams.get('requireTLS')).toBe(expected);
});

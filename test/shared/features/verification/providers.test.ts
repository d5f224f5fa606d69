import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import path from 'node:path';
import { findProgram } from '../../../../services/cli/local/programs';
import {
  MailServer,
  Receiver,
  SIGNING_SECRET,
  TWILIO_KEY,
  twilioError,
  TwilioServer,
} from '../../../support/providers';
import { stackPerTest } from '../../../support/stack';
import { range, until } from '../../../support/until';

const t = stackPerTest();
const NUMBER = '+821012345678';
let api;

const start = (server) => t.stack.adopt(server).start();

async function open(env) {
  await t.stack.open(env);
  api = await t.stack.api();
  return t.stack.worker();
}

const send = (to) =>
  api.run('/v1/verifications', { channel: to.includes('@') ? 'email' : 'sms', to });

function deliveryLogs() {
  const lines = t.stack.logs.filter(
    ({ destination, type }) => destination ?? type?.startsWith('deliver.'),
  );
  expect(lines).not.toEqual([]);
  return JSON.stringify(lines);
}

/** The delivery, once it has been tried. */
const tried = (job) =>
  until(async () => {
    const { delivery } = await api.get(`/v1/verifications/${job.result.verificationId}`);
    return delivery.attempts > 0 && delivery;
  });

test("Twilio takes an API key, and a code outlasts a mistake in the sender's number", async () => {
  const twilio = await start(new TwilioServer());
  await open({ ...twilio.env, ...TWILIO_KEY, TWILIO_AUTH_TOKEN: '' });
  const errors = [21659, 21660, 21661];
  twilio.answer = ({ to }) => twilioError(400, Number(to.slice(-5)), `Cannot send to ${to}`);
  const numbers = errors.map((error) => `+8210555${error}`);
  const deliveries = await Promise.all(numbers.map(async (to) => tried(await send(to))));
  expect(deliveries).toMatchObject(
    errors.map((error) => ({ status: 'queued', error: `HTTP 400, Twilio error ${error}` })),
  );
  twilio.answer = () => undefined;
  for (const to of numbers) await twilio.code(to);
  expect(deliveryLogs()).not.toMatch(/8210555|key-secret/);
});

test("mail waits out the sender's quota, and not the recipient's", async () => {
  const mail = await start(new MailServer());
  await open(mail.env);
  const [early, late, full] = ['early', 'late', 'full'].map((name) => `${name}@example.com`);
  mail.recipientRefusals.set(early, () => [554, `5.7.1 <${early}>: You have exceeded your quota`]);
  mail.refusals.set(late, () => [550, '5.4.5 Daily user sending limit exceeded.']);
  mail.recipientRefusals.set(full, () => [552, `5.2.2 <${full}>: Quota exceeded`]);
  expect(
    await Promise.all([early, late, full].map(async (to) => tried(await send(to)))),
  ).toMatchObject([
    { status: 'queued', error: 'SMTP 554 5.7.1 at RCPT TO, which does not blame the recipient' },
    { status: 'queued', error: 'SMTP 550 5.4.5 at DATA, which does not blame the recipient' },
    { status: 'failed', error: 'SMTP 552 5.2.2 at RCPT TO' },
  ]);
  mail.refusals.clear();
  mail.recipientRefusals.clear();
  for (const to of [early, late]) await mail.code(to);
  expect(deliveryLogs()).not.toContain('@example.com');
});

test("a fault in the sender's account opens the breaker, and the codes outlast it", async () => {
  const mail = await start(new MailServer());
  await open(mail.env);
  const addresses = range(12).map((index) => `u${index}@example.com`);
  for (const to of addresses) {
    mail.refusals.set(to, () => [554, 'Message rejected: Email address is not verified.']);
  }
  await Promise.all(addresses.map(send));
  await until(() => t.stack.logs.some(({ msg }) => msg === 'Task breaker opened'));
  mail.refusals.clear();
  for (const to of addresses) await mail.code(to);
  expect(mail.messages).toHaveLength(addresses.length);
});

test('a mailbox that is not ASCII is never named to a server without SMTPUTF8', async () => {
  const [old, modern] = [
    await start(new MailServer({ hideSMTPUTF8: true })),
    await start(new MailServer()),
  ];
  const worker = await open(old.env);
  for (const job of await Promise.all(range(6).map((i) => send(`민지${i}@example.com`)))) {
    expect(await tried(job)).toMatchObject({
      status: 'failed',
      error: expect.stringContaining('SMTPUTF8'),
    });
  }
  expect((await tried(await send('ada@bücher.example'))).status).toBe('sent');
  expect(old.named).toHaveLength(1);
  expect(deliveryLogs()).not.toMatch(/민지|breaker opened/);

  await worker.stop();
  await t.stack.worker({ env: modern.env });
  await send('민지@example.com');
  await modern.code('민지@example.com');
});

test('STARTTLS and HTTPS carry codes, and only to a certificate that is trusted', async () => {
  const [keyFile, certFile] = ['key.pem', 'cert.pem'].map((name) =>
    path.join(t.stack.folder, name),
  );
  const request =
    'req -x509 -newkey rsa:2048 -nodes -subj /CN=codes -addext subjectAltName=IP:127.0.0.1';
  execFileSync(
    findProgram('openssl'),
    [...request.split(' '), '-keyout', keyFile, '-out', certFile],
    { stdio: 'ignore' },
  );
  const tls = { key: readFileSync(keyFile), cert: readFileSync(certFile) };
  const logins = [];
  const onAuth = ({ username, password }, _session, done) => {
    logins.push(password);
    done(null, { user: username });
  };
  const mail = await start(new MailServer({ ...tls, disabledCommands: [], onAuth }));
  const gateway = await start(new Receiver(tls));
  const distrustful = await open({
    ...mail.env,
    SMTP_URL: `smtp://shop:p%40ss@127.0.0.1:${mail.port}`,
    KEYLANE_SMS_GATEWAY_URL: gateway.url,
    KEYLANE_SMS_GATEWAY_SECRETS: SIGNING_SECRET,
    KEYLANE_SMS_COUNTRIES: 'KR',
  });
  const addresses = ['ada@example.com', '민지@example.com'];
  for (const job of await Promise.all([...addresses, NUMBER].map(send))) {
    expect(await tried(job)).toMatchObject({
      status: 'queued',
      error: expect.stringMatching(/certificate/),
    });
  }
  expect([logins, mail.named, gateway.requests]).toEqual([[], [], []]);

  await distrustful.stop();
  await t.stack.workerProcess({ env: { NODE_EXTRA_CA_CERTS: certFile } });
  await Promise.all([...addresses.map((to) => mail.code(to)), gateway.code(NUMBER)]);
  expect(mail.messages).toMatchObject(addresses.map(() => ({ secure: true, user: 'shop' })));
  expect(logins).toContain('p@ss');
});

test('where TLS is required, a server that does not offer STARTTLS is given nothing', async () => {
  const mail = await start(new MailServer());
  await open({ ...mail.env, SMTP_URL: `${mail.env.SMTP_URL}?requireTLS=true` });
  expect(await tried(await send('ada@example.com'))).toMatchObject({
    status: 'queued',
    error: expect.stringContaining('STARTTLS'),
  });
  expect(mail.named).toEqual([]);
});

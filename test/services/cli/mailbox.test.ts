import path from 'node:path';
import { Child } from '../../../services/cli/local/child';
import { freePort } from '../../../services/cli/local/ports';
import { KEYLANE_BIN } from '../../../services/cli/local/role';
import { API_KEY, Caller } from '../../support/caller';
import { codeIn } from '../../support/providers';
import { stackPerTest } from '../../support/stack';
import { range, until } from '../../support/until';

const t = stackPerTest();

test('keylane dev delivers to a mailbox that an admin can read, and that stays small', async () => {
  const { env, folder } = await t.stack.open();
  const port = await freePort();
  t.stack.adopt(
    new Child({
      program: process.execPath,
      args: [KEYLANE_BIN, 'dev', '--data', path.join(folder, 'dev')],
      env: { ...env, PATH: process.env.PATH, PORT: String(port) },
      logFile: path.join(folder, 'dev.log'),
    }),
  );
  const api = t.stack.adopt(new Caller(`http://127.0.0.1:${port}`));
  await api.untilReady();
  await Promise.all(
    range(205).map((i) =>
      api.run('/v1/verifications', { channel: 'email', to: `u${i}@example.com` }),
    ),
  );
  await until(async () => (await api.get('/v1/deliveries?status=queued')).data.length === 0);
  const who = { channel: 'sms', to: '+821012345678' };
  await api.run('/v1/verifications', who);
  const { data } = await until(async () => {
    const mailbox = await api.get('/v1/dev/mailbox');
    return mailbox.data[0].channel === 'sms' && mailbox;
  });
  expect(data).toHaveLength(200);
  expect(data[0]).toEqual({
    ...who,
    id: expect.any(String),
    text: expect.any(String),
    sentAt: expect.any(String),
  });
  expect(data[1].subject).toBe('Your verification code');
  expect((await api.run('/v1/verifications/check', { ...who, code: codeIn(data[0]) })).status).toBe(
    'succeeded',
  );
  const asCaller = { authorization: `Bearer ${API_KEY}` };
  expect((await api.send('GET', '/v1/dev/mailbox', undefined, asCaller)).status).toBe(403);
});

import { never, twilioError } from '../../support/providers';
import { until } from '../../support/until';
import { email, PHONES, sms } from '../requests';

const buy = (r, name) => r.run(`${name}Webhook`, '/v1/purchases', { sku: 'cap', userId: name });

async function sendCodes(r, name) {
  await r.run(`${name}Email`, '/v1/verifications', email(name));
  await r.run(`${name}Sms`, '/v1/verifications', sms(name));
}

/** Waits until the job has a delivery that passes the check. */
export function untilDelivery(api, job, check) {
  return until(async () => (await api.get(`/v1/deliveries?jobId=${job.id}`)).data.some(check));
}

/** The mocks go by the name of the buyer or the recipient. */
export async function tryEachKind(r, { api, hooks, mail, sms: twilio }) {
  const statuses = { failed: 410, retrying: 503, yuri: 410 };
  hooks.answer = ({ data: { userId } }) =>
    userId === 'hanging' ? never() : statuses[userId] && { status: statuses[userId] };
  mail.refusals.set(email('failed').to, () => [550, 'No such user']);
  mail.refusals.set(email('retrying').to, () => [451, 'Try again later']);
  const errors = { [PHONES.failed]: [400, 21610], [PHONES.retrying]: [500, 20500] };
  twilio.answer = ({ to }) => errors[to] && twilioError(...errors[to]);

  for (const name of ['sent', 'failed', 'retrying']) {
    await buy(r, name);
    await sendCodes(r, name);
    const status = name === 'retrying' ? 'queued' : name;
    for (const kind of ['Webhook', 'Email', 'Sms']) {
      await untilDelivery(
        api,
        r.jobs[name + kind],
        (it) => it.status === status && it.attempts > 0,
      );
    }
  }
  r.codes.email = await mail.code(email('sent').to);
  r.codes.sms = await twilio.code(PHONES.sent);
}

export const leaveCodesUntried = (r) => sendCodes(r, 'untried');

/** The worker sends one webhook at a time, so the one that hangs keeps the next from a try. */
export async function hangWebhook(r, { api, hooks }) {
  await buy(r, 'hanging');
  await until(() => hooks.requests.some(({ data }) => data.userId === 'hanging'));
  await untilDelivery(api, await buy(r, 'untried'), ({ attempts }) => attempts === 0);
}

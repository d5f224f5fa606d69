/* global document */
import { h, render } from '../dom.js';
import { get, path, post } from './api.js';
import { List } from './list.js';
import { action, empty, moment, name, pill, plural } from './widgets.js';

const MESSAGES_SHOWN = 20;

export const failedDeliveries = new List({
  id: 'deliveries',
  route: 'deliveries',
  filter: { status: 'failed' },
  none: 'No mail, text or webhook has failed.',
  row({ id, kind, target, attempts, error, createdAt }) {
    const resend = async () => {
      await post(path`deliveries/${id}/resend`);
      await failedDeliveries.refresh();
      return 'The delivery is queued again.';
    };
    return h(
      'article',
      {},
      h(
        'p.row',
        {},
        h('b', {}, kind),
        name(target),
        h('time', {}, moment(createdAt)),
        action('Resend', resend),
      ),
      h('p.fault', {}, `After ${plural(attempts, 'attempt')}: `, h('bdi', {}, error)),
    );
  },
});

function messageRow({ channel, to, subject, text, sentAt }) {
  return h(
    'article',
    {},
    h(
      'p.row',
      {},
      pill('accent', channel),
      name(to),
      subject && name(subject),
      h('time', {}, moment(sentAt)),
    ),
    h('pre', {}, text),
  );
}

export async function showMailbox() {
  const box = document.querySelector('#mailbox .rows');
  try {
    const { data } = await get('dev/mailbox');
    const newest = data.slice(0, MESSAGES_SHOWN);
    render(box, data.length > 0 ? newest.map(messageRow) : empty('Nothing has been sent yet.'));
  } catch (error) {
    render(box, empty(error.message));
  }
}

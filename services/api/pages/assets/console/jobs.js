/* global document */
import { h, render } from '../dom.js';
import { get, path, post } from './api.js';
import { List } from './list.js';
import { action, count, empty, moment, name, pill } from './widgets.js';

const TONES = { queued: 'accent', succeeded: 'good', rejected: 'warn', failed: 'bad' };

const card = document.querySelector('#look-up');
const input = card.querySelector('input');
/** The id that was asked for, until its job is final. */
let following;

function jobNodes(job) {
  const note = job.status === 'queued' ? `${count(job.ahead)} ahead` : job.reason;
  return [
    h('p.row', {}, pill(TONES[job.status], job.status), name(job.type), note && name(note)),
    h('pre', {}, JSON.stringify(job, null, 2)),
  ];
}

export async function followJob() {
  const id = following;
  if (!id) return;
  let nodes;
  let final;
  try {
    const job = await get(path`jobs/${id}`);
    [nodes, final] = [jobNodes(job), job.status !== 'queued'];
  } catch (error) {
    [nodes, final] = [empty(error.message), error.status < 500];
  }
  if (id !== following) return;
  render(card.querySelector('.rows'), nodes);
  if (final) following = undefined;
}

export async function lookUp(id) {
  following = input.value = id;
  await followJob();
  card.scrollIntoView({ block: 'nearest' });
}

card.querySelector('form').addEventListener('submit', (event) => {
  event.preventDefault();
  // An id is often pasted with its quotes, or as the whole Location.
  void lookUp(/[\da-f-]{36}/i.exec(input.value)?.[0] ?? input.value.trim());
});

export const failedJobs = new List({
  id: 'failed-jobs',
  route: 'jobs',
  filter: { status: 'failed' },
  none: 'No job has failed.',
  row({ id, type, key, error, finishedAt }) {
    const resubmit = async () => {
      const job = await post(path`jobs/${id}/resubmit`);
      await lookUp(job.id);
      return `Submitted again as a new job: ${job.status}.`;
    };
    return h(
      'article',
      {},
      h(
        'p.row',
        {},
        h('b', {}, type),
        name(key),
        h('time', {}, moment(finishedAt)),
        h('button.small', { onclick: () => lookUp(id) }, 'Show'),
        action('Resubmit', resubmit),
      ),
      h('p.fault', {}, error),
    );
  },
});

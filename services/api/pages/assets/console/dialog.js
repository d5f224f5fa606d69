/* global document */
import { post } from './api.js';
import { lookUp } from './jobs.js';
import { toast } from './widgets.js';

const REFUSALS = {
  already_exists: 'An item with this SKU already exists.',
  insufficient_stock: 'Fewer units than that are available.',
  too_much_stock: 'That is more stock than an item can have.',
};

/** randomUUID is missing on a page served without TLS. */
const freshKey = () => `console-${crypto.getRandomValues(new Uint32Array(4)).join('-')}`;

/**
 * A dialog that submits one job. Gives the function that opens it, which takes `request`, from the
 * form's fields to `[route, body]`, and `done`, from the job's result to a message.
 */
export function jobDialog(id) {
  const dialog = document.getElementById(id);
  const form = dialog.querySelector('form');
  const fault = form.querySelector('.fault');
  const { send, cancel } = form.elements;
  cancel.addEventListener('click', () => dialog.close());

  return (request, done) => {
    // Kept until the outcome is known, so that a second try after a lost reply is applied once.
    let key = freshKey();
    const submit = async () => {
      const job = await post(...request(Object.fromEntries(new FormData(form))), key);
      if (job.status === 'rejected' || job.status === 'failed') {
        key = freshKey();
        throw new Error(job.error ?? REFUSALS[job.reason] ?? job.reason);
      }
      dialog.close();
      if (job.status === 'succeeded') return toast(done(job.result));
      toast('Accepted, and still waiting in its lane.');
      await lookUp(job.id);
    };
    form.onsubmit = async (event) => {
      event.preventDefault();
      send.disabled = true;
      fault.textContent = '';
      await submit().catch((error) => {
        const applied = 'Your earlier try went through. Close this and look before you send more.';
        fault.textContent = error.status === 422 ? applied : error.message;
      });
      send.disabled = false;
    };
    form.reset();
    fault.textContent = '';
    dialog.showModal();
  };
}

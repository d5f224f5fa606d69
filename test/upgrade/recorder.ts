import assert from 'node:assert/strict';

/** Sends requests, and keeps those that a test needs under a name. */
export class Recorder {
  /** Name to the job, as it was first answered. */
  jobs = {};
  /** Name to a request that had an Idempotency-Key, with its answer. */
  keyed = {};
  /** Recipient to the code that they were sent. */
  codes = {};
  /** Whatever else the tests must know. */
  notes = {};

  constructor(public api) {}

  async succeed(route, input?) {
    const job = await this.api.run(route, input);
    assert.equal(job.status, 'succeeded', JSON.stringify(job));
    return job;
  }

  async run(name, route, input?, outcome = 'succeeded') {
    const job = (this.jobs[name] = await this.api.run(route, input));
    assert.equal(job.reason ?? job.status, outcome, JSON.stringify(job));
    return job;
  }

  async queue(name, route, input?, { method = 'POST', headers = {}, api = this.api } = {}) {
    const job = (this.jobs[name] = await api.accept(route, input, headers, method));
    assert.equal(job.status, 'queued');
    return job;
  }

  async sendWithKey(name, route, input, headers = {}) {
    const answer = await this.api.accept(route, input, { 'idempotency-key': name, ...headers });
    this.keyed[name] = { route, input, answer };
  }

  addToCart(userId, line) {
    return this.api.accept(`/v1/carts/${userId}/items`, line);
  }

  orderRoute(name, verb) {
    return `/v1/orders/${this.jobs[name].result.orderId}/${verb}`;
  }
}

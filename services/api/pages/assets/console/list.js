/* global document */
import { h, render } from '../dom.js';
import { get, path } from './api.js';
import { empty } from './widgets.js';

const PAGE_SIZE = 8;

/** A card that shows one page of a list or, if its search box is filled, the one row so named. */
export class List {
  cursors = [];
  latestLoad = 0;

  constructor({ id, route, filter = {}, row, none }) {
    Object.assign(this, { route, filter, row, none });
    this.box = document.querySelector(`#${id} .rows`);
    this.search = document.querySelector(`#${id} input[type=search]`);
    this.search?.addEventListener('input', () => this.refresh());
  }

  async refresh() {
    const load = (this.latestLoad += 1);
    const nodes = await this.load().catch((error) => empty(error.message));
    if (load === this.latestLoad) render(this.box, nodes);
  }

  async load() {
    const sought = this.search?.value.trim();
    if (sought) return this.row(await get(this.route + path`/${sought}`));
    const cursor = this.cursors.at(-1);
    const query = new URLSearchParams({
      ...this.filter,
      limit: PAGE_SIZE,
      ...(cursor && { cursor }),
    });
    const { data, nextCursor } = await get(`${this.route}?${query}`);
    const rows = data.length > 0 ? data.map(this.row) : [empty(this.none)];
    return [...rows, (cursor || nextCursor) && this.pager(nextCursor)];
  }

  pager(nextCursor) {
    const { cursors } = this;
    const turn = (label, disabled, to) => {
      const onclick = () => {
        this.cursors = to;
        return this.refresh();
      };
      return h('button.small', { disabled, onclick }, label);
    };
    return h(
      'footer',
      {},
      h('span.quiet', {}, `Page ${cursors.length + 1}`),
      turn('Previous', cursors.length === 0, cursors.slice(0, -1)),
      turn('Next', !nextCursor, [...cursors, nextCursor]),
    );
  }
}

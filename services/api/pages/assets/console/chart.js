/* global document */
import { h, render, svg } from '../dom.js';

export const SPAN_MS = 60_000;
const [WIDTH, HEIGHT] = [480, 100];
/** Points further apart than this are not joined: nothing is known of the time between. */
const MAX_STEP_MS = 4000;

/** The next round number whose half is round too. */
function ceiling(value) {
  const unit = 10 ** Math.floor(Math.log10(Math.max(value, 10)));
  return unit * [1, 1.2, 1.6, 2, 3, 4, 6, 8, 10].find((step) => step * unit >= value);
}

/** Stretches of neighbouring points that have a value, as `[time, value]`. */
function stretches(points, field) {
  const all = [];
  let lastAt = -Infinity;
  for (const point of points) {
    const known = point[field] !== null;
    if (known && point.at - lastAt > MAX_STEP_MS) all.push([]);
    if (known) all.at(-1).push([point.at, point[field]]);
    lastAt = known ? point.at : -Infinity;
  }
  return all;
}

/** The last minute of some series. Its figures are the newest, or those under the pointer. */
export class Chart {
  points = [];
  end = 0;

  /** `series` is `[{ field, label, tone }]`; `headline` gives `[figure, unit]` of a point. */
  constructor({ id, title, series, format, headline }) {
    Object.assign(this, { title, series, format, headline });
    this.card = document.getElementById(id);
    this.card.addEventListener('pointermove', ({ clientX }) => {
      const plot = this.card.querySelector('svg')?.getBoundingClientRect();
      this.pointer = plot && (clientX - plot.left) / plot.width;
      this.draw();
    });
    this.card.addEventListener('pointerleave', () => {
      this.pointer = undefined;
      this.draw();
    });
  }

  show(points, end) {
    Object.assign(this, { points, end });
    this.draw();
  }

  get chosen() {
    const { points, pointer, end } = this;
    if (pointer !== undefined) return points.find(({ at }) => at >= end - SPAN_MS * (1 - pointer));
    return points.findLast(({ at }) => end - at <= MAX_STEP_MS);
  }

  draw() {
    const { series, points, format, chosen } = this;
    const top = ceiling(Math.max(0, ...series.flatMap(({ field }) => points.map((p) => p[field]))));
    const [figure, unit] = (chosen && this.headline(chosen)) || ['–'];
    const legend = series.map(({ field, label, tone }) => {
      const value = chosen?.[field] ?? null;
      return h(
        `span.key.${tone}`,
        {},
        `${label} `,
        h('b', {}, value === null ? '–' : format(value)),
      );
    });
    const pointedAt = this.pointer !== undefined && chosen?.at;
    const clock = pointedAt && new Date(pointedAt).toLocaleTimeString('en', { hourCycle: 'h23' });
    const labels = (kind, texts) =>
      h(
        `div.${kind}`,
        {},
        texts.map((text) => h('span', {}, text)),
      );
    render(
      this.card,
      h('header', {}, h('h2', {}, this.title), h('span.quiet', {}, clock)),
      h('p.figure', {}, h('b', {}, figure), ' ', unit),
      h(
        'div.plot',
        {},
        labels('scale', [top, top / 2, 0].map(format)),
        this.plot(top, pointedAt),
        labels('times', ['1 min ago', '30 s', 'now']),
      ),
      h('p.legend', {}, legend),
    );
  }

  plot(top, pointedAt) {
    const x = (at) => (WIDTH * Math.max(1 - (this.end - at) / SPAN_MS, 0)).toFixed(1);
    const y = (value) => (HEIGHT * (1 - value / top)).toFixed(1);
    const trace = (stretch) =>
      `M${stretch.map(([at, value]) => `${x(at)} ${y(value)}`).join('L')}h0`;
    const area = (stretch) => `${trace(stretch)}V${HEIGHT}H${x(stretch[0][0])}Z`;
    const shapes = this.series.toReversed().map(({ field, tone }) => {
      const all = stretches(this.points, field);
      return svg(
        'g',
        { class: tone },
        svg('path', { class: 'area', d: all.map(area).join('') }),
        svg('path', { class: 'line', d: all.map(trace).join('') }),
      );
    });
    const grid = [0, top / 2, top].map((value) => `M0 ${y(value)}H${WIDTH}`).join('');
    const frame = { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, preserveAspectRatio: 'none' };
    return svg(
      'svg',
      { ...frame, role: 'img', 'aria-label': `${this.title} over the last minute` },
      svg('path', { class: 'grid', d: grid }),
      shapes,
      pointedAt && svg('path', { class: 'cursor', d: `M${x(pointedAt)} 0V${HEIGHT}` }),
    );
  }
}

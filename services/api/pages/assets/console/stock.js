/* global document */
import { h, svg } from '../dom.js';
import { path } from './api.js';
import { jobDialog } from './dialog.js';
import { List } from './list.js';
import { count, moment, name, pill } from './widgets.js';

const openCreate = jobDialog('create');
const openRestock = jobDialog('restock');

/** `parts` is `[[tone, units, label]]`; what they leave of `total` is available. */
function meter(total, parts) {
  let taken = 0;
  const bars = parts.map(([tone, units]) => {
    taken += units;
    return svg('rect', { class: tone, height: '100%', width: `${(100 * taken) / (total || 1)}%` });
  });
  const keys = parts.map(([tone, units, label]) =>
    h(`span.key.${tone}`, {}, `${count(units)} ${label}`),
  );
  return h(
    'div.meter',
    {},
    svg('svg', { 'aria-hidden': true }, bars.reverse()),
    h('p.legend', {}, keys),
  );
}

function stateOf({ available, held, opensAt, closesAt }) {
  if (closesAt && Date.parse(closesAt) <= Date.now()) return pill('plain', 'closed');
  if (Date.parse(opensAt) > Date.now()) return pill('plain', `opens ${moment(opensAt)}`);
  return available === 0 && pill('warn', held > 0 ? 'none left' : 'sold out');
}

function left(available, total) {
  return h('span.left', {}, h('b', {}, count(available)), ` of ${count(total)} left`);
}

function restock({ sku, variants = [] }) {
  const dialog = document.querySelector('#restock');
  const select = dialog.querySelector('select');
  dialog.querySelector('bdi').textContent = sku;
  select.replaceChildren(...variants.map(({ name }) => h('option', { value: name }, name)));
  select.parentElement.hidden = variants.length === 0;
  openRestock(
    ({ variant, delta }) => [path`items/${sku}/adjustments`, { variant, delta: Number(delta) }],
    ({ available }) => `Stock adjusted: ${count(available)} available.`,
  );
}

export const items = new List({
  id: 'items',
  route: 'items',
  none: 'No items yet.',
  row(item) {
    const { sku, total, available, sold, held, variants } = item;
    const button = h('button.small', { onclick: () => restock(item) }, 'Restock');
    const sizes = variants?.map((each) =>
      h('span', {}, name(each.name), ` ${count(each.available)} left`),
    );
    return h(
      'article',
      {},
      h('p.row', {}, name(sku), stateOf(item), left(available, total), button),
      meter(total, [
        ['accent', sold, 'sold'],
        ['cool', held, 'held'],
      ]),
      sizes && h('p.legend.variants', {}, sizes),
    );
  },
});

export const coupons = new List({
  id: 'coupons',
  route: 'coupons',
  none: 'No coupons yet.',
  row(coupon) {
    const { code, quantity, available, claimed, redeemed } = coupon;
    return h(
      'article',
      {},
      h('p.row', {}, name(code), stateOf(coupon), left(available, quantity)),
      meter(quantity, [
        ['accent', redeemed, 'redeemed'],
        ['cool', claimed - redeemed, 'unspent'],
      ]),
    );
  },
});

document.querySelector('#new-item').addEventListener('click', () =>
  openCreate(
    ({ sku, stock, perUserLimit, opensAt, closesAt }) => [
      'items',
      {
        sku,
        stock: Number(stock),
        perUserLimit: perUserLimit ? Number(perUserLimit) : undefined,
        opensAt: opensAt ? new Date(opensAt) : undefined,
        closesAt: closesAt ? new Date(closesAt) : undefined,
      },
    ],
    ({ sku }) => `Created ${sku}.`,
  ),
);

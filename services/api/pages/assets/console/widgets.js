/* global document */
import { h } from '../dom.js';

const TOAST_MS = 6000;
let toastTimer;

export const count = (number) => Math.round(number).toLocaleString('en');
export const plural = (number, noun) => `${count(number)} ${noun}${number === 1 ? '' : 's'}`;

export function duration(ms) {
  if (ms < 1000) return `${Number(ms.toFixed(ms < 10 ? 1 : 0))} ms`;
  return ms < 120_000 ? `${Number((ms / 1000).toFixed(1))} s` : `${count(ms / 60_000)} min`;
}

export function moment(time) {
  const style = { dateStyle: 'medium', timeStyle: 'medium', hourCycle: 'h23' };
  return new Date(time).toLocaleString('en', style);
}

/** Text from outside: kept to one line, and unable to reverse the text around it. */
export const name = (text) => h('bdi.name', { title: text }, text);
export const pill = (tone, text) => h(`span.pill.${tone}`, {}, text);
export const empty = (text) => h('p.empty', {}, text);

export function toast(text) {
  const box = Object.assign(document.querySelector('#toast'), { textContent: text, hidden: false });
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (box.hidden = true), TOAST_MS);
}

/** A click handler that reports what `act` says, or why it failed. */
export function reporting(act) {
  // The second click of a pair would land on whatever took the place of the first.
  return async ({ detail: clicks }) => {
    if (clicks <= 1) toast(await act().catch((error) => error.message));
  };
}

export function action(label, act) {
  return h('button.small', { onclick: reporting(act) }, label);
}

/* global document, Element */

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name === 'onclick') element.onclick = value;
    else if (value !== undefined && value !== false) element.setAttribute(name, value);
  }
  element.append(...children.flat(Infinity).filter((child) => child || child === 0));
  return element;
}

/** `h('td.quiet', {}, text)`. A string among the children is always text, never markup. */
export function h(selector, attributes = {}, ...children) {
  const [tag, ...classes] = selector.split('.');
  const all = { class: classes.join(' ') || undefined, ...attributes };
  return fill(document.createElement(tag), all, children);
}

export function svg(tag, attributes, ...children) {
  return fill(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes, children);
}

function update(old, fresh) {
  if (old.nodeName !== fresh.nodeName) return old.replaceWith(fresh);
  if (!(old instanceof Element)) {
    if (old.data !== fresh.data) old.data = fresh.data;
    return;
  }
  for (const name of old.getAttributeNames()) {
    if (!fresh.hasAttribute(name)) old.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  }
  old.onclick = fresh.onclick;
  render(old, ...fresh.childNodes);
}

/** Changes only what differs, so that focus, a selection or a click outlives each refresh. */
export function render(parent, ...nodes) {
  const olds = [...parent.childNodes];
  const wanted = nodes.flat().filter(Boolean);
  wanted.forEach((node, index) => (olds[index] ? update(olds[index], node) : parent.append(node)));
  for (const old of olds.slice(wanted.length)) old.remove();
}

import { FaultProxy } from '../../services/cli/local/proxy';

/** A fault proxy in front of a loopback store, with the `url` that goes through it. */
export async function proxied(stack, storeUrl) {
  const url = new URL(storeUrl);
  const proxy = await stack.adopt(new FaultProxy(Number(url.port))).start();
  url.port = String(proxy.port);
  return Object.assign(proxy, { url: url.href });
}

/** Applies `fate` to the first chunk that holds `text`, once `after` has been seen. */
export function tamperOnce(proxy, text, fate, after = text) {
  const state = { armed: false, struck: false };
  proxy.tamper = (chunk) => {
    state.armed ||= chunk.includes(after);
    if (state.struck || !state.armed || !chunk.includes(text)) return 'pass';
    state.struck = true;
    return fate;
  };
  return state;
}

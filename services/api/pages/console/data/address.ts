// A screen's address is the URL's fragment, so it fits any mount path and reaches no server's log.
import { withQuery } from './api';
import { Store } from './store';

export interface Address {
  screen: string;
  /** What the screen is about, such as a SKU. */
  id?: string;
  filter: Record<string, string | undefined>;
}

function read(): Address {
  const [, screen = '', id, query] = /^#\/([^/?]*)\/?([^?]*)\??(.*)$/.exec(location.hash) ?? [];
  // Unlike decodeURIComponent, this takes an address that was cut short in the middle of an escape.
  const decoded = new URLSearchParams(`id=${id?.replace(/[+&]/g, encodeURIComponent) ?? ''}`);
  const filter = Object.fromEntries(new URLSearchParams(query));
  return { screen, id: decoded.get('id') || undefined, filter };
}

export const address = new Store(read());

addEventListener('hashchange', () => address.set(read()));

export function linkTo(screen: string, id?: string, filter: Address['filter'] = {}): string {
  return withQuery(`#/${screen}${id === undefined ? '' : `/${encodeURIComponent(id)}`}`, filter);
}

/** The address of this screen with some of its filters changed. */
export function refiltered(changes: Address['filter']): string {
  const { screen, id, filter } = address.value;
  return linkTo(screen, id, { ...filter, ...changes });
}

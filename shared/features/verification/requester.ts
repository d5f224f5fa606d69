import { isIPv6 } from 'node:net';

const GROUPS = 8;
/** One customer of an internet provider holds at least a /64, and may use any address in it. */
const NETWORK_GROUPS = 4;
const MAPPED_IPV4 = '0:0:0:0:0:ffff';

function groupsOf(address: string): string[] {
  // The URL parser gives each address one spelling, in which only `::` is left to expand.
  const short = new URL(`http://[${address.replace(/%.*/, '')}]`).hostname.slice(1, -1);
  const [head = [], tail = []] = short.split('::').map((part) => part.split(':').filter(Boolean));
  return [...head, ...Array<string>(GROUPS - head.length - tail.length).fill('0'), ...tail];
}

/** Gives one name to all the IPv6 addresses of one client. Any other text stays as it is. */
export function requesterOf(text: string): string {
  if (!isIPv6(text)) return text;
  const groups = groupsOf(text);
  if (groups.slice(0, -2).join(':') !== MAPPED_IPV4) {
    return `${groups.slice(0, NETWORK_GROUPS).join(':')}::/64`;
  }
  const halves = groups.slice(-2).map((group) => parseInt(group, 16));
  return halves.flatMap((half) => [half >> 8, half & 0xff]).join('.');
}

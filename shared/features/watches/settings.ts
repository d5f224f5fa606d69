import type { ValuesOf } from '../../platform/settings/variables';
import { checkedText, count, variable } from '../../platform/settings/variables';

function publicUrlFault(text: string): string | undefined {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (url?.protocol !== 'https:' && url?.protocol !== 'http:') {
    return 'must be a URL such as https://tickets.example.com/keylane';
  }
  const isBare = !(url.username || url.password || /[?#]/.test(text));
  return isBare ? undefined : 'must have no user, password, query or fragment';
}

export const watchVariables = {
  publicUrl: variable('KEYLANE_PUBLIC_URL', checkedText(publicUrlFault).optional()),
  watchStreams: variable('KEYLANE_WATCH_STREAMS', count(1, 1_000_000).default(12_000)),
  watchReadsPerSecond: variable('KEYLANE_WATCH_READS_PER_SECOND', count(1, 100_000).default(500)),
};

export type WatchSettings = ValuesOf<typeof watchVariables>;

import { useEffect, useState } from 'preact/hooks';
import type { ApiError } from './api';
import { get } from './api';
import { Store } from './store';

const EVERY_MS = 2000;

/** The latest answer, which is kept beside the error of a later read. */
export interface Live<T> {
  data?: T;
  error?: ApiError;
}

const wakeUps = new Store<void>(undefined);

/** Has everything on the page read again now. */
export function refreshAll(): void {
  wakeUps.set();
}

document.addEventListener('visibilitychange', refreshAll);

/** Reads the route at that pace while the page is visible, one read at a time. */
export function useLive<T>(route: string, everyMs = EVERY_MS): Live<T> {
  const [state, setState] = useState<Live<T> & { route?: string }>({});
  useEffect(() => {
    let timer: number | undefined;
    let [reading, woken, ended] = [false, false, false];
    const read = async (): Promise<void> => {
      woken = reading;
      if (reading || document.hidden) return;
      clearTimeout(timer);
      reading = true;
      const nextAt = performance.now() + everyMs;
      const live = await get<T>(route).then(
        (data): Live<T> => ({ data }),
        (error: ApiError): Live<T> => ({ error }),
      );
      reading = false;
      if (ended) return;
      setState((was) => ({ route, data: was.route === route ? was.data : undefined, ...live }));
      timer = window.setTimeout(() => void read(), woken ? 0 : nextAt - performance.now());
    };
    void read();
    const unsubscribe = wakeUps.subscribe(() => void read());
    return () => {
      ended = true;
      clearTimeout(timer);
      unsubscribe();
    };
  }, [route, everyMs]);
  return state.route === route ? state : {};
}

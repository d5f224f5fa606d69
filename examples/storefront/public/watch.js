const RETRY_SECONDS = 5;

/**
 * Calls `onChange` with each `{ status, position, reason }` of a watch link, and `onGone` if the link
 * has expired. Gives a function that stops watching.
 */
export function watch(url, onChange, onGone) {
  let source;
  let timer;
  let isStopped = false;

  function open() {
    source = new EventSource(url);
    source.onmessage = ({ data }) => onChange(JSON.parse(data));
    // An EventSource reconnects by itself after a break, but gives up once it is refused.
    source.onerror = () => source.readyState === EventSource.CLOSED && poll();
  }

  /** Only a poll can read why the stream was refused, and when to try again. */
  async function poll() {
    const response = await fetch(url).catch(() => undefined);
    const view = response?.ok && (await response.json());
    if (isStopped) return;
    if ([404, 410].includes(response?.status)) return onGone();
    timer = setTimeout(open, (response?.headers.get('Retry-After') ?? RETRY_SECONDS) * 1000);
    if (view) onChange(view);
  }

  open();
  return () => {
    isStopped = true;
    clearTimeout(timer);
    source.close();
  };
}

import { useLayoutEffect } from 'preact/hooks';

/** Only this page knows of a change that is queued or in doubt; without it, it may be made again. */
export function useWarningOnLeaving(needed: boolean): void {
  useLayoutEffect(() => {
    if (!needed) return;
    const warn = (event: Event): void => event.preventDefault();
    addEventListener('beforeunload', warn);
    return () => removeEventListener('beforeunload', warn);
  }, [needed]);
}

/**
 * A button may leave the page while it has the focus, as the Cancel of a row does with its row. The
 * browser would then start again at the top. This moves the focus to what was around the button.
 */
export function keepFocusWithin(root: HTMLElement): () => void {
  let around: HTMLElement[] = [];
  const note = (event: Event): void => {
    const path = event.composedPath().filter((each) => each instanceof HTMLElement);
    // A dialog gives the focus back to the button that opened it, so that button still counts.
    if (!path.some((each) => each instanceof HTMLDialogElement)) around = path;
  };
  const observer = new MutationObserver(() => {
    if (around[0]?.isConnected || document.activeElement !== document.body) return;
    const nearest = around.find((each) => each.isConnected);
    nearest?.setAttribute('tabindex', '-1');
    nearest?.focus({ preventScroll: true });
  });
  root.addEventListener('focusin', note);
  observer.observe(root, { childList: true, subtree: true });
  return () => {
    root.removeEventListener('focusin', note);
    observer.disconnect();
  };
}

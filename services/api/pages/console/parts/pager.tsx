import type { JSX } from 'preact';

interface PagerProps {
  /** What the pages hold, such as "orders". */
  of: string;
  label: string;
  back?: () => void;
  next?: () => void;
}

export function Pager({ of, label, back, next }: PagerProps): JSX.Element {
  return (
    // A button that is `disabled` would lose the focus.
    <footer class="pager">
      <span class="quiet">{label}</span>
      <button aria-label={`Previous page of ${of}`} aria-disabled={!back} onClick={back}>
        Previous
      </button>
      <button aria-label={`Next page of ${of}`} aria-disabled={!next} onClick={next}>
        Next
      </button>
    </footer>
  );
}

const BAR_WIDTH = 30;

/**
 * Shows progress on standard error: a bar on a terminal, and otherwise one line for each fifth of
 * the work.
 */
export class Progress {
  private shown = -1;

  constructor(
    private readonly label: string,
    private readonly total: number,
  ) {}

  update(done: number, remark = ''): void {
    const share = this.total === 0 ? 1 : Math.min(done / this.total, 1);
    const { isTTY } = process.stderr;
    const step = Math.floor(share * (isTTY ? 200 : 5));
    if (step === this.shown) return;
    this.shown = step;
    const bar = '█'.repeat(Math.floor(share * BAR_WIDTH)).padEnd(BAR_WIDTH, '░');
    const line = `${this.label} ${bar} ${Math.floor(share * 100)}% ${remark}`.trimEnd();
    process.stderr.write(isTTY ? `\r\x1b[K${line}${share === 1 ? '\n' : ''}` : `${line}\n`);
  }
}

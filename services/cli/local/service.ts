import type { Child } from './child';

/** Something that runs as a child process, and that a drill can freeze, kill and start again. */
export abstract class LocalService {
  child?: Child;

  abstract start(): Promise<this>;

  freeze(): Promise<void> {
    return Promise.resolve(this.child?.freeze());
  }

  thaw(): void {
    this.child?.thaw();
  }

  async kill(): Promise<void> {
    await this.child?.kill();
  }

  async stop(): Promise<void> {
    await this.child?.stop();
  }
}

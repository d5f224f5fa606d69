import type { Child } from './child';

/** Something that runs as a child process, and that a drill can freeze, kill and start again. */
export abstract class LocalService {
  child?: Child;

  abstract start(): Promise<this>;

  freeze(): Promise<void> {
    return Promise.resolve(this.child?.signal('SIGSTOP'));
  }

  thaw(): void {
    this.child?.signal('SIGCONT');
  }

  async kill(): Promise<void> {
    await this.child?.kill();
  }

  async stop(): Promise<void> {
    this.thaw();
    await this.child?.stop();
  }
}

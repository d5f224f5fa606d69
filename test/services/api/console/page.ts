import { ADMIN_KEY } from '../../../support/caller';
import { until } from '../../../support/until';

/** The console in a browser, driven by what a person sees: labels, roles and text. */
export class ConsolePage {
  constructor(public page) {}

  async signIn(key = ADMIN_KEY) {
    await this.page.getByLabel('Admin key').fill(key);
    await this.page.getByRole('button', { name: 'Sign in' }).click();
    return this;
  }

  button(name, within = 'body') {
    return this.page.locator(within).getByRole('button', { name, exact: typeof name === 'string' });
  }

  press(name, within?) {
    return this.button(name, within).click();
  }

  follow(name) {
    return this.page.getByRole('link', { name, exact: true }).first().click();
  }

  /** Fills the open dialog by its labels, and presses its main button. */
  async send(fields = {}) {
    const dialog = this.page.getByRole('dialog');
    for (const [label, value] of Object.entries(fields)) {
      await dialog.getByLabel(label, { exact: true }).fill(value);
    }
    await dialog.locator('button.primary').click();
  }

  async search(text) {
    await this.page.getByRole('searchbox', { name: 'Search', exact: true }).fill(text);
    await this.page.keyboard.press('Enter');
  }

  /** Has the page read again at each look, as it does when its tab comes back into view. */
  shows(selector, text) {
    return until(async () => {
      try {
        expect((await this.page.locator(selector).allInnerTexts()).join('\n')).toMatch(text);
      } catch (error) {
        await this.page.evaluate(`document.dispatchEvent(new Event('visibilitychange'))`);
        await this.page.evaluate('new Promise(requestAnimationFrame)');
        throw error;
      }
    }, 20_000);
  }

  /** Waits for a notice, and dismisses it. */
  async tells(text) {
    await this.shows('.notices', text);
    await this.page.locator('.notice', { hasText: text }).getByLabel('Dismiss').click();
    // The pointer would now rest on whatever lay under the notice, and hold a list there still.
    await this.page.mouse.move(0, 0);
  }

  refuses(text) {
    return this.shows('dialog [role=alert]', text);
  }
}

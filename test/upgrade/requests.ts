// Parts of requests that the scenarios and their tests have in common.
export const own = (name) => `/v1/operations/${name}`;
export const [DEPOSIT, TRANSFER, TOP_UP] = ['deposit', 'transfer', 'top-up'].map(own);

export const HOUR_SECONDS = 3600;
/** Long enough for a scenario to reach the death of its worker. */
export const SOON_SECONDS = 30;

export const inSeconds = (seconds) => new Date(Date.now() + seconds * 1000).toISOString();
export const inDays = (days) => inSeconds(days * 24 * HOUR_SECONDS);
export const soon = () => inSeconds(SOON_SECONDS);
export const runAt = (time) => ({ headers: { 'keylane-run-at': time } });
export const expiresAt = (time) => ({ headers: { 'keylane-expires-at': time } });

export const PHONES = {
  sent: '+12025550101',
  failed: '+12025550102',
  retrying: '+12025550103',
  untried: '+12025550104',
};

export const email = (name) => ({ channel: 'email', to: `${name}@example.com` });
export const sms = (name) => ({ channel: 'sms', to: PHONES[name] });
export const linesOf = (...skus) => skus.map((sku) => ({ sku }));

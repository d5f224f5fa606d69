// Parts of requests that the scenarios and their tests have in common.
const DAY_MS = 86_400_000;

export const HOUR_SECONDS = 3600;
export const DEPOSIT = '/v1/operations/deposit';
export const TRANSFER = '/v1/operations/transfer';

export const inDays = (days) => new Date(Date.now() + days * DAY_MS).toISOString();
export const email = (name) => ({ channel: 'email', to: `${name}@example.com` });
export const linesOf = (...skus) => skus.map((sku) => ({ sku }));

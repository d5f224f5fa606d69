const OPTION_TYPES: Record<string, string> = { idempotencyKey: 'string', timeoutMs: 'number' };

/** Refuses unknown options. If a misspelt `idempotencyKey` were ignored, a retry would run its job twice. */
export function assertOptions(options: object, known: string[]): void {
  for (const [name, value] of Object.entries(options)) {
    if (!known.includes(name)) {
      const names = new Intl.ListFormat('en-GB').format(known);
      throw new TypeError(`${name} is not an option here; the options are ${names}`);
    }
    const type = OPTION_TYPES[name];
    if (type && value !== undefined && typeof value !== type)
      throw new TypeError(`${name} must be a ${type}`);
  }
}

const OPTION_TYPES: Record<string, string> = { idempotencyKey: 'string', timeoutMs: 'number' };

/** An option that was ignored, such as a misspelt idempotencyKey, would be a silent danger. */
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

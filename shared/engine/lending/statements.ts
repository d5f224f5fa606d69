// Finds the statements in a user's SQL that would begin or end a transaction, so that `LentTransaction` can
// turn them into savepoints or refuse them.

/** Comments, quoted text, and the semicolons outside them. */
const TOKENS =
  /--.*|\/\*[^]*?\*\/|\b[eE]'(?:[^'\\]|\\[^]|'')*'|'[^']*'|"[^"]*"|(?<![\w$])(\$(?:[a-z_]\w*)?\$)[^]*?\1|;/gi;

const CONTROL = /^(begin|start|commit|end|rollback|abort|prepare\s+transaction)\b/i;
const MAY_HIDE_CONTROL = /;\s*(--|\/\*|begin|start|commit|end|rollback|abort|prepare)/i;

/** Skips leading space, semicolons and comments, which may be nested. */
function withoutLead(sql: string): string {
  const lead = /[\s;]+|--.*|\/\*/y;
  const inside = /\/\*|\*\/|$/g;
  let at = 0;
  for (let found = lead.exec(sql); found; found = lead.exec(sql)) {
    inside.lastIndex = lead.lastIndex;
    for (let depth = Number(found[0] === '/*'); depth > 0;) {
      const [mark] = inside.exec(sql) as RegExpExecArray;
      depth = mark === '' ? 0 : depth + (mark === '/*' ? 1 : -1);
    }
    at = lead.lastIndex = inside.lastIndex;
  }
  return sql.slice(at);
}

export type Control = 'begin' | 'commit' | 'rollback' | 'forbidden';

/** How one statement would begin or end a transaction, if it would. */
export function controlOf(statement: string): Control | undefined {
  const sql = withoutLead(statement);
  const word = CONTROL.exec(sql)?.[1]?.toLowerCase();
  if (!word) return undefined;
  const rest = sql
    .slice(word.length)
    .replace(TOKENS, ' ')
    .trim()
    .toLowerCase()
    .replace(/^(work|transaction)\b\s*/, '');
  if (word === 'begin' || word === 'start')
    return /serializable|repeatable/.test(rest) ? 'forbidden' : 'begin';
  if (word === 'rollback' && /^to\b/.test(rest)) return undefined;
  if (rest !== '' || word.startsWith('prepare')) return 'forbidden';
  return word === 'commit' || word === 'end' ? 'commit' : 'rollback';
}

/**
 * Splits a text of several statements, if one of them may begin or end a transaction. Gives undefined if
 * the text can be sent whole.
 */
export function splitIfControlled(sql: string): string[] | undefined {
  const several = /;\s*[^\s;]/.test(sql);
  if (!MAY_HIDE_CONTROL.test(sql) && !(several && controlOf(sql))) return undefined;
  const ends = [...sql.matchAll(TOKENS)].flatMap(({ 0: token, index }) =>
    token === ';' ? index : [],
  );
  return [...ends, sql.length]
    .map((end, n) => sql.slice((ends[n - 1] ?? -1) + 1, end))
    .filter((statement) => withoutLead(statement) !== '');
}

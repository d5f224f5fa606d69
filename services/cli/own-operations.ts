import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { Option } from 'commander';
import { describeError } from '../../shared/logs/logger';
import type { Operation } from '../../shared/operations/operation';
import { SetupError } from '../../shared/settings/variables';

export function operationsOption(): Option {
  return new Option('--operations <file>', 'a module that exports your own operations; repeatable')
    .argParser((file, files: string[]) => [...files, file])
    .default([], 'none');
}

/** Looks into `default`, `module.exports = { … }` and arrays. */
function operationsIn(exported: unknown, depth = 0): Operation[] {
  if (typeof exported !== 'object' || exported === null || depth > 3) return [];
  if ('name' in exported && ['schema', 'handle', 'decide'].some((field) => field in exported)) {
    return [exported as Operation];
  }
  return Object.values(exported).flatMap((value) => operationsIn(value, depth + 1));
}

export async function loadOperations(files: string[]): Promise<Operation[]> {
  const operations = new Set<Operation>();
  for (const file of files) {
    let exported: unknown;
    try {
      // require.resolve, so that the file's extension may be left out.
      exported = await import(pathToFileURL(require.resolve(path.resolve(file))).href);
    } catch (error) {
      throw new SetupError(`--operations ${file}: ${describeError(error).split('\n')[0]}`);
    }
    const found = operationsIn(exported);
    if (found.length === 0) throw new SetupError(`--operations ${file}: it exports no operation`);
    for (const operation of found) operations.add(operation);
  }
  return [...operations];
}

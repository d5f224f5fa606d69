import { readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { linkedProject, ROOT } from '../support/command';
import { stackPerTest } from '../support/stack';
import { followPage, stepsOf, todaysPages } from './samples';

const t = stackPerTest();
const follow = (page) => followPage(t.stack, page, { folder: linkedProject(t.stack) });

const pages = todaysPages().filter(
  (page) => stepsOf(readFileSync(path.join(ROOT, page), 'utf8')).length > 0,
);

test.each(pages)('the samples in %s run', async (page) => {
  await expect(follow(path.join(ROOT, page))).resolves.toBeDefined();
});

test.each([
  ['a curl that gets an HTTP error', 'sh', 'echo "$(curl "$KEYLANE_URL/v1/items")"', /:5 [^]*401/],
  ['a program that throws', 'js', "throw new Error('out of date');", /:5 [^]*out of date/],
])('%s fails its page', async (_name, language, code, message) => {
  const page = path.join(t.stack.folder, 'page.md');
  const blocks = ['sh\ncurl "$KEYLANE_URL/healthz"', `${language}\n${code}`];
  writeFileSync(page, blocks.map((block) => `\`\`\`${block}\n\`\`\`\n`).join('\n'));
  await expect(follow(page)).rejects.toThrow(message);
});

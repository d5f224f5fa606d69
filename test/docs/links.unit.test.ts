import { existsSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { ROOT } from '../support/command';
import { todaysPages } from './samples';

const proseOf = (file) => readFileSync(file, 'utf8').replace(/^ *```[^]*?^ *```/gm, '');

const anchorsOf = (file) =>
  [...proseOf(file).matchAll(/^#+ (.*)/gm)].map(([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );

function leadsSomewhere(from, link) {
  const [target, anchor] = link.split('#');
  const file = target ? path.resolve(path.dirname(from), target) : from;
  return existsSync(file) && (!anchor || anchorsOf(file).includes(anchor));
}

test.each([...todaysPages(), 'CHANGELOG.md'])('every link in %s leads somewhere', (page) => {
  const file = path.join(ROOT, page);
  const links = [...proseOf(file).matchAll(/\]\((?!https?:)([^)\s]+)\)/g)].map(([, link]) => link);
  expect(links.filter((link) => !leadsSomewhere(file, link))).toEqual([]);
});

// Builds the console and the reference. The console comes with the licence of each library in it.
const fs = require('node:fs');
const path = require('node:path');
const esbuild = require('esbuild');

const SOURCE = 'services/api/pages/console';
const OUT = 'dist/console';

process.chdir(path.join(__dirname, '..'));
fs.rmSync(OUT, { recursive: true, force: true });

const { metafile } = esbuild.buildSync({
  entryPoints: [
    { in: `${SOURCE}/main.tsx`, out: 'console' },
    { in: `${SOURCE}/styles/index.css`, out: 'console' },
    `${SOURCE}/logo.svg`,
  ],
  outdir: `${OUT}/assets`,
  entryNames: '[name]',
  loader: { '.svg': 'copy' },
  bundle: true,
  minify: true,
  format: 'esm',
  target: 'es2023',
  banner: { js: '/*! The licences of the bundled libraries are in licences.txt. */' },
  metafile: true,
});

const libraries = new Set(
  Object.keys(metafile.inputs).flatMap((file) => /node_modules\/([^/]+)/.exec(file)?.[1] ?? []),
);
const licences = [...libraries].map(
  (name) => `${name}\n\n${fs.readFileSync(`node_modules/${name}/LICENSE`, 'utf8')}`,
);
fs.writeFileSync(`${OUT}/assets/licences.txt`, licences.join('\n\n'));
fs.copyFileSync(`${SOURCE}/index.html`, `${OUT}/index.html`);
require('./build-reference');

const rule = (name, comment, from, to) => ({ name, comment, severity: 'error', from, to });
const mustNotImport = (name, from, to) =>
  rule(name, 'Imports go down only.', { path: from }, { path: to });

module.exports = {
  forbidden: [
    mustNotImport(
      'platform',
      '^shared/platform/',
      '^(shared/(engine|features)|migrations|services|client)/',
    ),
    mustNotImport('engine', '^shared/engine/', '^(shared/features|services|client)/'),
    mustNotImport('features', '^shared/features/', '^(services|client)/'),
    mustNotImport('api', '^services/api/', '^services/(worker|embedded|cli)/'),
    mustNotImport('worker', '^services/worker/', '^services/(api|embedded|cli)/'),
    rule(
      'file-circle',
      'Files must not form a circle.',
      {},
      { circular: true, pathNot: 'node_modules' },
    ),
    {
      ...rule(
        'folder-circle',
        'Folders must not form a circle.',
        { path: '^shared/[^/]+/[^/]+$' },
        { circular: true },
      ),
      scope: 'folder',
    },
    rule(
      'client',
      'The client needs nothing but fetch. It may take types from the server.',
      { path: '^client/' },
      { pathNot: '^client/', dependencyTypesNot: ['type-only'] },
    ),
    rule(
      'console',
      'The console runs in a browser. It may take types from the server.',
      { path: '^services/api/pages/console/' },
      {
        pathNot: ['^services/api/pages/console/', 'node_modules/(preact|uplot)/'],
        dependencyTypesNot: ['type-only'],
      },
    ),
    rule(
      'bullmq',
      'One module opens the queues and workers of BullMQ. Others may take its types.',
      { pathNot: '^shared/engine/queues/bullmq\\.ts$' },
      { path: 'node_modules/bullmq/', dependencyTypesNot: ['type-only'] },
    ),
  ],
  options: { doNotFollow: { path: 'node_modules' }, tsPreCompilationDeps: true },
};

/* global document, location */
import { h } from '../dom.js';
import { prose, SchemaReader } from './schema.js';

const TONES = { get: 'cool', post: 'good', put: 'warn', patch: 'warn', delete: 'bad' };

const spec = await (await fetch('openapi.json')).json();
const reader = new SchemaReader(spec);
const routes = Object.entries(spec.paths).flatMap(([path, methods]) =>
  Object.entries(methods).map(([method, route]) => ({ ...route, path, method })),
);

const schemaOf = (body) => Object.values(body?.content ?? {})[0]?.schema;
const methodTag = ({ method }) => h(`code.method.${TONES[method]}`, {}, method.toUpperCase());

function keyOf({ security = spec.security }) {
  if (security.length === 0) return undefined;
  return security.some((scheme) => 'apiKey' in scheme) ? 'API_KEY' : 'ADMIN_KEY';
}

function curl(route) {
  const { method, path, requestBody, responses } = route;
  const body = requestBody && JSON.stringify(reader.example(schemaOf(requestBody), 'body'));
  return [
    `curl -X ${method.toUpperCase()} ${new URL('.', location.href)}${path.slice(1)}`,
    keyOf(route) && `-H "Authorization: Bearer $${keyOf(route)}"`,
    responses[202] && `-H 'Prefer: wait=5'`,
    body && `-H 'Content-Type: application/json'`,
    body && `-d '${body.replaceAll("'", "'\\''")}'`,
  ]
    .filter(Boolean)
    .join(' \\\n  ');
}

function replies(responses) {
  const all = Object.entries(responses).map(([status, node]) => ({
    status,
    ...reader.resolve(node),
  }));
  const line = ({ status, description }) => [
    h(`span.pill.${status < 300 ? 'good' : 'plain'}`, {}, status),
    ' ',
    prose(description),
  ];
  const fold = (summary, ...content) => h('details', {}, h('summary', {}, summary), content);
  const successes = all.filter(({ status }) => status < 300);
  const problems = all.filter((response) => !successes.includes(response));
  return [
    successes.map((response) => fold(line(response), reader.fields(schemaOf(response)))),
    problems.length > 0 &&
      fold(
        'Problems, as problem+json',
        h(
          'ul',
          {},
          problems.map((problem) => h('li', {}, line(problem))),
        ),
        reader.fields(schemaOf(problems[0])),
      ),
  ];
}

function routeCard(route) {
  const { operationId, path, summary, parameters = [], requestBody, responses } = route;
  const part = (title, content) => [h('h4', {}, title), content];
  const inputs = parameters.map((parameter) => reader.field(reader.resolve(parameter)));
  return h(
    'article.card',
    { id: operationId },
    h(
      'h3',
      {},
      methodTag(route),
      h('code', {}, path),
      responses[202] && h('span.pill.accent', {}, 'job'),
      keyOf(route) === 'ADMIN_KEY' && h('span.pill.warn', {}, 'admin'),
    ),
    h('p.summary', {}, prose(summary)),
    h(
      'div',
      {},
      requestBody && part('Body', reader.fields(schemaOf(requestBody))),
      inputs.length > 0 && part('Parameters', h('ul', {}, inputs)),
    ),
    h('div', {}, part('Request', h('pre', {}, curl(route))), part('Replies', replies(responses))),
  );
}

function show(filter) {
  const matching = routes.filter(({ method, path, summary }) =>
    `${method} ${path} ${summary}`.toLowerCase().includes(filter.trim().toLowerCase()),
  );
  const groups = [...Map.groupBy(matching, ({ tags }) => tags[0])];
  const link = (route) =>
    h(
      'a',
      { href: `#${route.operationId}`, title: route.summary },
      methodTag(route),
      route.path.replace(/^\/v1/, ''),
    );
  const listing = (each) =>
    groups.flatMap(([tag, group]) => [h('h2', {}, tag), ...group.map(each)]);
  const intro = matching.length > 0 ? prose(spec.info.description) : 'No route matches.';
  document.querySelector('#contents').replaceChildren(...listing(link));
  document.querySelector('main').replaceChildren(h('p.intro', {}, intro), ...listing(routeCard));
}

show('');
document.querySelector('input').addEventListener('input', ({ target }) => show(target.value));
document.getElementById(location.hash.slice(1))?.scrollIntoView();

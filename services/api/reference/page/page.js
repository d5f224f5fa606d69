/* global addEventListener, document, location, SwaggerUIBundle */
const ui = SwaggerUIBundle({
  dom_id: '#reference',
  url: new URL('openapi.json', location.href).pathname,
  deepLinking: true,
  displayOperationId: true,
  defaultModelExpandDepth: 3,
  defaultModelsExpandDepth: 0,
  filter: true,
  // The default sends the document's address to a service of the viewer's makers.
  validatorUrl: null,
});

// The viewer reads a link such as #/orders/purchase only when the page loads.
addEventListener('hashchange', () => {
  const [heading, route] = location.hash.split('/').slice(1).map(decodeURIComponent);
  if (!heading) return;
  ui.layoutActions.show(['operations-tag', heading], true);
  if (route) ui.layoutActions.show(['operations', heading, route], true);
  // A heading that was closed has its routes only once it is drawn again.
  setTimeout(() => {
    const link = [...document.links].find(({ hash }) => hash === location.hash);
    link?.closest('.opblock, .opblock-tag')?.scrollIntoView();
  });
});

/* global location, SwaggerUIBundle */
SwaggerUIBundle({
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

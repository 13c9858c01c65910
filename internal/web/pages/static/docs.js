SwaggerUIBundle({
  dom_id: "#docs",
  url: "../api/v1/openapi.json",
  // The default sends the document's address to an outside service.
  validatorUrl: null,
  tryItOutEnabled: true,
  defaultModelsExpandDepth: 0,
});

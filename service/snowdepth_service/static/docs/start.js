// The schema has examples only for a caller who has a key, so it is fetched again once one is given.
const fetchExamples = (authorize, system) => async (given) => {
  authorize(given);
  const headers = { Authorization: `Bearer ${given.key.value}` };
  const response = await fetch("openapi.json", { headers });
  system.specActions.updateSpec(await response.text());
};

SwaggerUIBundle({
  url: "openapi.json",
  dom_id: "#reference",
  tryItOutEnabled: true,
  defaultModelsExpandDepth: 0,
  validatorUrl: null,
  plugins: [() => ({ statePlugins: { auth: { wrapActions: { authorize: fetchExamples } } } })],
});

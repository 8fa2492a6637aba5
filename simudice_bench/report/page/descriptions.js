// A few lines describe each method, dataset and term.

function entry(term, text, ...facts) {
  const small = facts.map((fact) => fact && h("small", fact));
  return h("div", h("dt", term), h("dd", withCode(text), small));
}

function drawDescriptions(view) {
  const { track, leaderboard } = view;
  const methods = view.rows.map(({ method }) =>
    entry(
      nameOf(method, view),
      method.description || "No description. Give it a docstring to see one here.",
      track.showsTuning && `Tuned on: ${method.tuning}.`,
      method.settings && `Settings: ${method.settings}.`,
      method.caches.length &&
        `Declared as caches, which trials may share: ${method.caches.join(", ")}.`,
      `${method.published ? "Published trials" : "Trials in this folder"}, made with ${method.versions || "unknown versions"}.`,
    ),
  );
  const datasets = view.scope.map(({ id, description, horizon, checksum }) =>
    entry(id, description, `${horizon ? `Horizon ${horizon}. ` : ""}Checksum ${checksum}`),
  );
  const metrics = view.metrics.map((each) => entry(each.label, each.meaning));
  fill(byId("methods-title"), `The ${track.noun}s`);
  fill(byId("methods"), methods);
  fill(byId("suite-description"), withCode(leaderboard.description));
  fill(byId("dataset-descriptions"), datasets);
  fill(byId("glossary"), [metrics, track.glossary.map(([term, meaning]) => entry(term, meaning))]);
}

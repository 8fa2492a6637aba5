// A few lines on each method, dataset and term.

function drawDescriptions(view) {
  const { track, board } = view;
  const entry = (term, text, facts = []) =>
    h(
      "div",
      {},
      h("dt", {}, term),
      h(
        "dd",
        {},
        withCode(text),
        facts.filter(Boolean).map((fact) => h("small", {}, fact)),
      ),
    );
  byId("methods-title").textContent = `The ${track.noun}s`;
  byId("methods").replaceChildren(
    ...view.rows.map(({ method }) =>
      entry(
        nameOf(method, view),
        method.description || "No description. Give it a docstring to see one here.",
        [
          track.tuned && `Tuned on: ${method.tuning}.`,
          method.parameters && `Settings: ${method.parameters}.`,
          `${method.published ? "Published trials" : "Trials in this folder"}, made with ${method.versions || "unknown versions"}.`,
        ],
      ),
    ),
  );
  byId("suite-description").replaceChildren(...withCode(board.description));
  byId("settings").replaceChildren(
    ...view.scope.map(({ setting }) => {
      const { id, description, horizon, checksum } = track.settings[setting];
      return entry(id, description, [
        `${horizon ? `Horizon ${horizon}. ` : ""}Checksum ${checksum}`,
      ]);
    }),
  );
  const terms = [...view.metrics.map((each) => [each.label, each.meaning]), ...track.glossary];
  byId("glossary").replaceChildren(...terms.map(([term, meaning]) => entry(term, meaning)));
}

// The top of the page: who is best, and where the reader's own methods are.

function drawAnswer(view) {
  const { track, rows, metric, reference } = view;
  const ranked = rows.filter((row) => row.rank);
  const against = (row) =>
    row.method === reference
      ? ""
      : verdict(row.method.name, reference.name, row.leads.get(reference), metric);
  const value = (row) => `${metric.label.toLowerCase()} ${number(row.mean, metric)}`;
  const cards = [];
  if (ranked.length > 1 || (ranked.length && !ranked[0].method.own)) {
    const [best, ...others] = ranked;
    const names = (some) => new Intl.ListFormat("en-GB").format(some.map((row) => row.method.name));
    const tied = others.filter((row) => row.rank === 1);
    const close = others.filter((row) => row.rank > 1 && best.leads.get(row.method).sign <= 0);
    const hasInterval = !Number.isNaN(best.low);
    const some = (found) =>
      found.length > 3 ? plural(found.length, `other ${track.noun}`) : names(found);
    const runnerUp = best.method === reference && others[0];
    cards.push(
      h(
        "div",
        { class: "card best" },
        h(
          "h2",
          {},
          `${best.method.name} ${tied.length ? "ties for first" : "is first"}, with ${value(best)}`,
        ),
        h(
          "p",
          {},
          runnerUp
            ? verdict(reference.name, runnerUp.method.name, best.leads.get(runnerUp.method), metric)
            : against(best),
          tied.length > 0 && ` It ties with ${some(tied)}.`,
          hasInterval && close.length > 0 && ` Its lead over ${some(close)} may be chance.`,
        ),
      ),
    );
  }
  const mine = rows.filter(({ method, failed }) => method.own || (failed && !method.published));
  const folded = [];
  for (const [place, row] of mine.entries()) {
    const { method, failed } = row;
    const range = row.range && !Number.isNaN(row.low) ? ` Its rank could be ${row.range}.` : "";
    const standing = row.rank
      ? `ranks ${row.rank} of ${ranked.length}, with ${value(row)}`
      : "has no such figure";
    (place < DATA.leaders || failed ? cards : folded).push(
      h(
        "div",
        { class: `card ${method.own ? "own" : ""}` },
        h("h3", {}, `${method.own ? `Your ${track.noun} ` : ""}${method.name} ${standing}`),
        h("p", {}, h("span", { class: "verdict" }, against(row)), range),
        failed > 0 &&
          h(
            "div",
            { class: "failure" },
            `${plural(failed, "trial")} failed. ${track.failure}`,
            view.board.failures[view.offered.indexOf(method)].map((message) =>
              h("pre", {}, message),
            ),
          ),
      ),
    );
  }
  if (folded.length)
    cards.push(h("details", {}, h("summary", {}, `${folded.length} more of yours`), folded));
  byId("answer").replaceChildren(...cards, ...elsewhere(view), ...withoutRival(view));
}

function withoutRival({ track, offered }) {
  const advice = `${track.rival} has not run on these trials. To compare with it, run it too, into the same folder.`;
  return offered.some((method) => method.rival) ? [] : [h("p", { class: "note" }, advice)];
}

// The reader's methods that this selection leaves out are never just missing.
function elsewhere({ track, offered, board }) {
  const homes = new Map();
  for (const suite of track.suites) {
    for (const home of suite.boards) {
      for (const { name, own } of home.methods.map((place) => suite.methods[place])) {
        const nearer =
          !homes.has(name) || (home.suite === board.suite && homes.get(name).suite !== board.suite);
        if (own && nearer && !offered.some((each) => each.name === name)) homes.set(name, home);
      }
    }
  }
  const link = ([name, { key, label }]) =>
    h(
      "span",
      {},
      ` Your ${track.noun} ${name} has not run on all of this; see `,
      h("a", { href: addressWith({ suite: key, dataset: null, episodes: null }) }, label),
      ".",
    );
  return homes.size ? [h("p", { class: "note" }, [...homes].map(link))] : [];
}

// The top of the page says who is best, and where the reader's own methods are.

function drawAnswer(view) {
  const { track, leaderboard, rows } = view;
  const ranked = rows.filter((row) => row.rank);
  const hasWinner = ranked.length > 1 || (ranked.length && !ranked[0].method.own);
  const mine = rows.filter(({ method, failed }) => method.own || (failed && !method.published));
  const open = mine.filter((row, place) => place < DATA.leaders || row.failed);
  const folded = mine.filter((row) => !open.includes(row));
  const cards = (some) => some.map((row) => ownCard(row, ranked.length, view));
  const advice = `${track.reference} has not run on these trials. To compare with it, run it too, into the same folder.`;
  fill(byId("answer"), [
    hasWinner && winnerCard(ranked, view),
    cards(open),
    folded.length && h("details", h("summary", `${folded.length} more of yours`), cards(folded)),
    h("p.note", linksToAbsent(view)),
    !leaderboard.reference && h("p.note", advice),
  ]);
}

const valueText = (row, metric) => `${metric.label.toLowerCase()} ${number(row.mean, metric)}`;

function winnerCard([best, ...others], { track, metric, reference }) {
  const names = (rows) =>
    rows.length > 3
      ? plural(rows.length, `other ${track.noun}`)
      : new Intl.ListFormat("en-GB").format(rows.map((row) => row.method.name));
  const tied = others.filter((row) => row.rank === 1);
  const close = others.filter((row) => row.rank > 1 && best.leads.get(row.method).sign <= 0);
  const sentences = [
    verdict(best, best.method === reference ? others[0]?.method : reference, metric),
    tied.length && ` It ties with ${names(tied)}.`,
    close.length && !Number.isNaN(best.low) && ` Its lead over ${names(close)} may be chance.`,
  ];
  const place = tied.length ? "ties for first" : "is first";
  const heading = `${best.method.name} ${place}, with ${valueText(best, metric)}`;
  return h("div.card.best", h("h2", heading), h("p", sentences));
}

function ownCard(row, ranked, { track, metric, reference }) {
  const { method, rank, failed } = row;
  const name = method.own ? `Your ${track.noun} ${method.name}` : method.name;
  const standing = `ranks ${rank} of ${ranked}, with ${valueText(row, metric)}`;
  const range = row.range && !Number.isNaN(row.low) && ` Its rank could be ${row.range}.`;
  const errors = method.errors.map((message) => h("pre", message));
  return h(
    method.own ? "div.card.own" : "div.card",
    h("h3", `${name} ${rank ? standing : "has no such figure"}`),
    h("p", h("span.verdict", verdict(row, reference, metric)), range),
    failed && h("div.failure", `${plural(failed, "trial")} failed. ${track.failure}`, errors),
  );
}

// The reader's methods that this leaderboard leaves out are never just missing.
function linksToAbsent({ track, leaderboard }) {
  const has = (each, name) => each.methods.some((method) => method.name === name);
  const own = track.leaderboards.flatMap((each) => each.methods.filter((method) => method.own));
  const absent = new Set(own.map(({ name }) => name).filter((name) => !has(leaderboard, name)));
  return [...absent].map((name) => {
    const homes = track.leaderboards.filter((each) => has(each, name));
    const { key, label } = homes.find((each) => each.suite === leaderboard.suite) ?? homes[0];
    const link = h(
      "a",
      { href: addressWith({ suite: key, dataset: null, episodes: null }) },
      label,
    );
    return h("span", ` Your ${track.noun} ${name} has not run on all of this; see `, link, ".");
  });
}

// These tables break the standings down by size, by dataset and by pair.

// A column has a `label`, a `key` for the CSV, and any `changes` to the address that show it alone.
// Its `cell(row)` gives an interval with its `texts` and `sign`, or nothing.
function drawMatrix(section, view, columnNoun, figureName, columns) {
  const { track, rows } = view;
  const cells = rows.map((row) => columns.map((column) => column.cell(row)));
  const heading = ({ label, changes }, place) => {
    const title = label.split(/(?<=\/)/).map((part) => [part, h("wbr")]);
    const link = changes && { href: addressWith(changes), id: `${section}-${place}` };
    return h("th", { scope: "col" }, link ? h("a", link, title) : title);
  };
  const cell = ({ texts, sign } = { texts: [], sign: 0 }) =>
    h(`td.tint.${KINDS[sign]}`, marked(texts, sign));
  byId(section).hidden = columns.length < 2;
  showTable(
    section,
    [h("th.name.text", { scope: "col" }, capital(track.noun)), columns.map(heading)],
    rows,
    ({ method }, i) => [nameCell(h("span.name", method.name)), cells[i].map(cell)],
  );

  const figures = rows.flatMap(({ method }, i) =>
    cells[i].flatMap((each, j) => (each ? [[method.name, columns[j].key, ...ends(each)]] : [])),
  );
  let lines = [
    [capital(track.noun), ...columns.map((column) => column.label)],
    ...rows.map(({ method }, i) => [method.name, ...cells[i].map((each) => each?.texts[0] ?? "")]),
  ];
  // On paper, the longer side runs down the page.
  if (section === "datasets" && columns.length > rows.length) {
    lines = lines[0].map((_, j) => lines.map((line) => line[j]));
    lines[0][0] = capital(columnNoun);
  }
  const data = [[track.noun, columnNoun, figureName, "low", "high"], ...figures];
  offerDownloads(section, view, { data, table: { lines, textColumns: 1 } });
}

function drawBreakdowns(view) {
  const { leaderboard, metric, scope, reference } = view;
  const part = (label, key, changes, datasets) => {
    const standings = new Standings(leaderboard, metric, datasets);
    const cell = ({ method }) => {
      const [own, lead] = [standings.estimate(method), standings.lead(method, reference)];
      return { ...own, texts: estimateTexts(own, metric), sign: withTexts(lead, metric).sign };
    };
    return { label, key, changes, cell };
  };
  const sizes = commonSizes(scope).map((n) => part(count(n), n, { episodes: n }, atSize(scope, n)));
  const datasets = scope.map((each) => part(each.label, each.id, { dataset: each.label }, [each]));
  const others = view.rows.map(({ method }) => ({
    label: method.name,
    key: method.name,
    cell: (row) => (row.method === method ? undefined : withTexts(row.leads.get(method), metric)),
  }));
  drawMatrix("sizes", view, "episodes", metric.name, sizes);
  drawMatrix("datasets", view, "dataset", metric.name, datasets);
  drawMatrix("pairs", view, "minus", "difference", others);
  for (const place of document.querySelectorAll(".reference-name")) fill(place, reference.name);
}

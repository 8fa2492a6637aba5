// The tables by size, by dataset and by pair.

// A row for each method. `cell(row, column)` gives { text, small, sign, figures }.
function drawMatrix(section, view, columnNoun, figureNames, columns, cell) {
  const { track, rows } = view;
  const cells = rows.map((row) => columns.map((column) => cell(row, column)));
  const title = ({ label }) => label.split(/(?<=\/)/).flatMap((part) => [part, h("wbr")]);
  const heading = (column, place) =>
    h(
      "th",
      { scope: "col" },
      column.changes
        ? h("a", { href: addressWith(column.changes), id: `${section}-${place}` }, title(column))
        : title(column),
    );
  const shown = ({ text, small, sign }) => {
    const [kind, mark] = KINDS.get(text === "tie" ? 0 : sign);
    return h("td", { class: `tint ${kind}` }, stacked(mark + text, small));
  };
  showTable(
    section,
    [h("th", { scope: "col", class: "name text" }, capital(track.noun)), ...columns.map(heading)],
    rows.map(({ method }, i) =>
      h(
        "tr",
        { class: method.own ? "own" : "" },
        h("th", { scope: "row", class: "name text" }, h("span", { class: "name" }, method.name)),
        cells[i].map(shown),
      ),
    ),
  );

  const lines = [
    [capital(track.noun), ...columns.map((column) => column.label)],
    ...rows.map((row, i) => [row.method.name, ...cells[i].map((each) => each.text)]),
  ];
  // On paper, the longer side runs down the page.
  const turned = lines[0].map((_, j) => lines.map((line) => line[j]));
  turned[0][0] = capital(columnNoun);
  const [header, ...body] = section === "datasets" && columns.length > rows.length ? turned : lines;
  offerDownloads(section, view, {
    data: [
      [track.noun, columnNoun, ...figureNames],
      ...rows.flatMap((row, i) =>
        columns.flatMap((column, j) =>
          cells[i][j].figures ? [[row.method.name, column.key, ...cells[i][j].figures]] : [],
        ),
      ),
    ],
    table: { header, rows: body, isText: header.map((_, place) => !place), keys: 1 },
  });
}

function drawBreakdowns(view) {
  const { track, metric, scope, reference } = view;
  const part = (label, key, changes, scope) => ({
    label,
    key,
    changes,
    measured: new Measured(track, metric, scope),
  });
  const cell = ({ method }, { measured }) => {
    const own = measured.estimate(method);
    const lead = measured.lead(method, reference);
    const sign = leadTexts(lead, metric)[0] === "tie" ? 0 : lead.sign;
    return {
      text: number(own.mean, metric),
      small: range(own, metric),
      sign,
      figures: [own.mean, own.low, own.high],
    };
  };
  const figures = [metric.name, "low", "high"];
  const sizes = commonSizes(scope).map((size) =>
    part(count(size), size, { episodes: size }, atSize(scope, size)),
  );
  const datasets = scope.map((each) => {
    const { label, id } = track.settings[each.setting];
    return part(label, id, { dataset: label }, [each]);
  });
  for (const [section, noun, columns] of [
    ["sizes", "episodes", sizes],
    ["datasets", "dataset", datasets],
  ]) {
    byId(section).hidden = columns.length < 2;
    drawMatrix(section, view, noun, figures, columns, cell);
  }
  for (const place of document.querySelectorAll(".reference-name"))
    place.textContent = reference.name;

  byId("pairs").hidden = view.rows.length < 2;
  const others = view.rows.map(({ method }) => ({ label: method.name, key: method.name, method }));
  drawMatrix("pairs", view, "minus", ["difference", "low", "high"], others, (row, { method }) => {
    const lead = row.leads.get(method);
    if (!lead) return { text: "", small: "", sign: 0 };
    const [text, small] = leadTexts(lead, metric);
    return { text, small, sign: lead.sign, figures: [lead.mean, lead.low, lead.high] };
  });
}

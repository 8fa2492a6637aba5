// Below the standings: the charts, the tables by size, dataset and pair, and the descriptions.

// Too many lines hide each other, so until the reader picks some, only these are drawn.
function featured({ rows, picked, reference }) {
  const mine = rows.filter((row) => row.method.own).slice(0, DATA.leaders);
  const chosen = (row, place) => place < DATA.leaders || mine.includes(row) || row.method === reference;
  return rows.filter((row, place) => picked.length || rows.length <= DATA.mostLines || chosen(row, place));
}

function showChart(section, view, chart, data) {
  const frame = byId(section).querySelector(".frame");
  frame.replaceChildren(lineChart(chart, Math.max(280, frame.clientWidth)));
  offerDownloads(section, view, { chart, data });
}

function drawCharts(view) {
  const { track, metric, scope } = view;
  const drawn = featured(view).filter((row) => row.rank).map((row) => row.method);
  byId("drawn").textContent = drawn.length < view.rows.length && !view.picked.length
    ? `The charts draw the first ${DATA.leaders}, the reference and the best of yours. Pick ${track.noun}s above to draw others.`
    : "";

  const sizes = commonSizes(scope);
  const bySize = sizes.map((size) => new Measured(track, metric, atSize(scope, size)));
  const curves = drawn.map((method) => ({ method, points: bySize.map((each, i) => ({ x: sizes[i], ...each.estimate(method) })) }));
  const labels = Object.keys(scope[0].levels[metric.name] ?? {});
  const levels = labels.map((label) => [label, mean(scope.map((part) => part.levels[metric.name]?.[label] ?? NaN))]);
  byId("curves").hidden = !sizes.length;
  showChart("curves", view, {
    title: `${metric.label} by dataset size; the table by size has its numbers`,
    across: { label: "Episodes of data", values: sizes, log: true },
    upward: metric,
    lines: curves,
    levels: Object.fromEntries(levels.filter(([, level]) => !Number.isNaN(level))),
  }, [
    [track.noun, "episodes", metric.name, "low", "high"],
    ...curves.flatMap(({ method, points }) => points.map((p) => [method.name, p.x, p.mean, p.low, p.high])),
  ]);

  const base = view.metrics.find((each) => each.name === metric.array);
  const seen = drawn.flatMap((method) => view.measured.grids(method).map((grid) => limits(joined(grid))));
  const [low, high] = base.bounds.every(Number.isFinite) ? base.bounds : extent(seen.flat());
  const margin = 1e-5 * (high - low); // so that a trial at the best end counts all the way
  const thresholds = Array.from({ length: 51 }, (_, i) => low + ((high - low) * i) / 50);
  const tested = thresholds.map((each) => (base.sign > 0 ? Math.min(each, high - margin) : Math.max(each, low + margin)));
  const profiles = drawn.map((method) => ({ method, points: view.measured.profile(method, tested).map((share, i) => ({ x: thresholds[i], mean: share })) }));
  showChart("profile", view, {
    title: `The share of trials that beat each ${base.label.toLowerCase()}`,
    across: { ...base, values: thresholds },
    upward: { label: "Trials that do better", percent: true, include: [0, 1] },
    lines: profiles,
  }, [
    [track.noun, base.name, "share"],
    ...profiles.flatMap(({ method, points }) => points.map((p) => [method.name, p.x, p.mean])),
  ]);
}

// The one chart that comes from trials of its own, and so does not follow the selection.
function drawTraining(view) {
  const [chart] = view.track.panels;
  byId("training").hidden = !chart;
  if (!chart) return;
  byId("training").querySelector(".note").textContent = `${chart.title}, at the largest size and seed 0, whatever the selection.`;
  const data = chart.lines.flatMap(({ method, points }) => points.map((p) => [method.name, p.x, p.mean]));
  showChart("training", { ...view, scopeSentence: `${chart.title}.`, caveats: [] }, chart, [["line", "passes", "error"], ...data]);
}

// A row for each method. `cell(row, column)` gives { text, small, sign, figures }.
function drawMatrix(section, view, columnNoun, figureNames, columns, cell) {
  const { track, rows } = view;
  const cells = rows.map((row) => columns.map((column) => cell(row, column)));
  const title = ({ label }) => label.split(/(?<=\/)/).flatMap((part) => [part, h("wbr")]);
  const heading = (column, place) => h("th", { scope: "col" },
    column.changes ? h("a", { href: addressWith(column.changes), id: `${section}-${place}` }, title(column)) : title(column));
  const shown = ({ text, small, sign }) => {
    const [kind, mark] = KINDS.get(text === "tie" ? 0 : sign);
    return h("td", { class: `tint ${kind}` }, stacked(mark + text, small));
  };
  showTable(section,
    [h("th", { scope: "col", class: "name text" }, capital(track.noun)), ...columns.map(heading)],
    rows.map(({ method }, i) => h("tr", { class: method.own ? "own" : "" },
      h("th", { scope: "row", class: "name text" }, h("span", { class: "name" }, method.name)), cells[i].map(shown))));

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
      ...rows.flatMap((row, i) => columns.flatMap((column, j) => (cells[i][j].figures ? [[row.method.name, column.key, ...cells[i][j].figures]] : []))),
    ],
    table: { header, rows: body, isText: header.map((_, place) => !place), keys: 1 },
  });
}

function drawBreakdowns(view) {
  const { track, metric, scope, reference } = view;
  const part = (label, key, changes, scope) => ({ label, key, changes, measured: new Measured(track, metric, scope) });
  const cell = ({ method }, { measured }) => {
    const own = measured.estimate(method);
    const lead = measured.lead(method, reference);
    const sign = leadTexts(lead, metric)[0] === "tie" ? 0 : lead.sign;
    return { text: number(own.mean, metric), small: range(own, metric), sign, figures: [own.mean, own.low, own.high] };
  };
  const figures = [metric.name, "low", "high"];
  const sizes = commonSizes(scope).map((size) => part(count(size), size, { episodes: size }, atSize(scope, size)));
  const datasets = scope.map((each) => {
    const { label, id } = track.settings[each.setting];
    return part(label, id, { dataset: label }, [each]);
  });
  for (const [section, noun, columns] of [["sizes", "episodes", sizes], ["datasets", "dataset", datasets]]) {
    byId(section).hidden = columns.length < 2;
    drawMatrix(section, view, noun, figures, columns, cell);
  }
  for (const place of document.querySelectorAll(".reference-name")) place.textContent = reference.name;

  byId("pairs").hidden = view.rows.length < 2;
  const others = view.rows.map(({ method }) => ({ label: method.name, key: method.name, method }));
  drawMatrix("pairs", view, "minus", ["difference", "low", "high"], others, (row, { method }) => {
    const lead = row.leads.get(method);
    if (!lead) return { text: "", small: "", sign: 0 };
    const [text, small] = leadTexts(lead, metric);
    return { text, small, sign: lead.sign, figures: [lead.mean, lead.low, lead.high] };
  });
}

function drawDescriptions(view) {
  const { track, board } = view;
  const entry = (term, text, facts = []) =>
    h("div", {}, h("dt", {}, term), h("dd", {}, withCode(text), facts.filter(Boolean).map((fact) => h("small", {}, fact))));
  byId("methods-title").textContent = `The ${track.noun}s`;
  byId("methods").replaceChildren(...view.rows.map(({ method }) =>
    entry(nameOf(method, view), method.description || "No description. Give it a docstring to see one here.", [
      track.tuned && `Tuned on: ${method.tuning}.`,
      method.parameters && `Settings: ${method.parameters}.`,
      `${method.published ? "Published trials" : "Trials in this folder"}, made with ${method.versions || "unknown versions"}.`,
    ])));
  byId("suite-description").replaceChildren(...withCode(board.description));
  byId("settings").replaceChildren(...view.scope.map(({ setting }) => {
    const { id, description, horizon, checksum } = track.settings[setting];
    return entry(id, description, [`${horizon ? `Horizon ${horizon}. ` : ""}Checksum ${checksum}`]);
  }));
  const terms = [...view.metrics.map((each) => [each.label, each.meaning]), ...track.glossary];
  byId("glossary").replaceChildren(...terms.map(([term, meaning]) => entry(term, meaning)));
}

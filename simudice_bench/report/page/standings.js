// The standings, with the paired difference from the reference.

const KINDS = new Map([
  [1, ["better", "▲ "]],
  [0, ["level", ""]],
  [-1, ["worse", "▼ "]],
]);

function nameOf(method, view) {
  const badge = (text, kind = "") => [" ", h("span", { class: `badge ${kind}` }, text)];
  return [
    swatch(method),
    h("span", { class: "name" }, method.name),
    ...(method.own ? badge("yours", "own") : []),
    ...method.badges.flatMap((text) => badge(text)),
    ...(method === view.reference ? badge("reference") : []),
  ];
}

const rankText = (row) => (Number.isNaN(row.rank) ? "n/a" : String(row.rank));
const stacked = (main, small) => [
  h("b", {}, main),
  " ",
  h("small", {}, small === "n/a" ? "" : small),
];

// A column's `key` sorts the best first.
function standingsColumns(view) {
  const { track, metric, reference, rows } = view;
  const lead = (row) => row.leads.get(reference) ?? { mean: 0, ...NO_INTERVAL, sign: 0 };
  const scale = extent([0, ...rows.map(lead).flatMap((each) => [each.mean, each.low, each.high])]);
  const leadCell = (row) => {
    if (row.method === reference) return [];
    const [[kind, mark], [size, interval]] = [
      KINDS.get(lead(row).sign),
      leadTexts(lead(row), metric),
    ];
    return [h("span", { class: kind }, stacked((size === "tie" ? "" : mark) + size, interval))];
  };
  const further = view.metrics
    .filter((each) => each !== metric)
    .flatMap((each) => {
      const measured = new Measured(track, each, view.scope);
      const values = new Map(rows.map((row) => [row, measured.mean(row.method)]));
      const column = { name: each.name, title: each.label, value: (row) => values.get(row) };
      const cell = (row) => [number(values.get(row), each)];
      return known([...values.values()]).length
        ? [{ ...column, cell, sign: each.sign, key: (row) => -each.sign * values.get(row) }]
        : [];
    });
  const tally = (name, title, sign) => ({
    name,
    title,
    sign,
    value: (row) => row[name],
    key: (row) => -sign * row[name],
    cell: (row) => [count(row[name])],
  });
  const byValue = { sign: metric.sign, key: (row) => row.rank };
  return [
    {
      name: "rank",
      title: "Rank",
      key: (row) => row.rank,
      cell: (row) => stacked(rankText(row), row.range),
    },
    {
      name: "name",
      title: capital(track.noun),
      text: true,
      key: (row) => row.method.name,
      cell: (row) => nameOf(row.method, view),
    },
    {
      name: "value",
      title: metric.label,
      hint: !metric.summary && "95% interval",
      ...byValue,
      cell: (row) => stacked(number(row.mean, metric), range(row, metric)),
    },
    {
      name: "lead",
      title: `Minus ${reference.name}`,
      hint: !metric.summary && "paired, 95% interval",
      sign: metric.sign,
      key: (row) => -metric.sign * lead(row).mean,
      cell: leadCell,
    },
    { name: "bar", cell: (row) => [leadBar(lead(row), scale, KINDS.get(lead(row).sign)[0])] },
    ...further,
    tally("seeds", "Seeds", 1),
    ...(rows.some((row) => row.failed) ? [tally("failed", "Failed", -1)] : []),
    ...(track.tuned
      ? [
          {
            name: "tuning",
            title: "Tuned on",
            text: true,
            key: (row) => row.method.tuning,
            value: (row) => row.method.tuning,
            cell: (row) => [row.method.tuning],
          },
        ]
      : []),
  ];
}

function drawStandings(view) {
  const alone = view.rows.length < 2;
  const columns = standingsColumns(view).filter(
    ({ name }) => !(alone && ["lead", "bar"].includes(name)),
  );
  const reversed = view.sort.startsWith("-");
  const sorting =
    columns.find((each) => each.key && each.name === view.sort.replace(/^-/, "")) ?? columns[0];
  const missing = (row) => Number.isNaN(sorting.key(row));
  const order = (a, b) =>
    sorting.text ? sorting.key(a).localeCompare(sorting.key(b)) : sorting.key(a) - sorting.key(b);
  const rows = view.rows.toSorted(
    (a, b) => missing(a) - missing(b) || (reversed ? order(b, a) : order(a, b)) || 0,
  );

  const heading = (column) => {
    if (!column.title) return h("td", { class: column.name });
    // The first choice of a heading puts the best first, also when the table opens in that order.
    const again = column === sorting && address().has("sort") && !reversed;
    const onclick = () => choose({ sort: (again ? "-" : "") + column.name });
    const state =
      column === sorting
        ? { "aria-sort": (column.sign === 1) === reversed ? "ascending" : "descending" }
        : {};
    return h(
      "th",
      { scope: "col", class: `${column.name} ${column.text ? "text" : ""}`, ...state },
      h("button", { id: `sort-${column.name}`, onclick }, column.title),
      column.hint && h("small", {}, column.hint),
    );
  };
  const cell = (row) => (column) =>
    column.name === "name"
      ? h("th", { scope: "row", class: "name text" }, column.cell(row))
      : h("td", { class: `${column.name} ${column.text ? "text" : ""}` }, column.cell(row));
  const body = rows.map((row) =>
    h("tr", { class: row.method.own ? "own" : "" }, columns.map(cell(row))),
  );
  showTable("standings", columns.map(heading), body);

  offerDownloads("standings", view, {
    data: standingsData(view, columns, rows),
    table: standingsTable(view, columns, rows),
  });
}

function standingsData({ track, metric, reference }, columns, rows) {
  const further = columns.filter((column) => column.value);
  const figures = (each) => [each?.mean ?? NaN, each?.low ?? NaN, each?.high ?? NaN];
  const names = `rank rank_low rank_high ${metric.name} low high reference difference difference_low difference_high`;
  return [
    [track.noun, ...names.split(" "), ...further.map((column) => column.name)],
    ...rows.map((row) => [
      ...[row.method.name, row.rank, row.rankLow, row.rankHigh, ...figures(row)],
      ...[reference.name, ...figures(row.leads.get(reference))],
      ...further.map((column) => column.value(row)),
    ]),
  ];
}

// The columns that a paper needs, as in ranking_tables.py.
function standingsTable({ track, metric, reference }, columns, rows) {
  const lead = (row) =>
    row.method === reference ? ["", ""] : leadTexts(row.leads.get(reference), metric);
  const companion = columns.find((column) => column.name === metric.companion);
  const printed = [
    ["Rank", (row) => rankText(row) + (row.range && ` (${row.rankLow}-${row.rankHigh})`)],
    [capital(track.noun), (row) => row.method.name],
    [metric.label, (row) => number(row.mean, metric)],
    !metric.summary && ["95% interval", (row) => range(row, metric)],
    rows.length > 1 && [`Minus ${reference.name}`, (row) => lead(row)[0]],
    rows.length > 1 && !metric.summary && ["Its interval", (row) => lead(row)[1]],
    companion && [companion.title, (row) => companion.cell(row)[0]],
  ].filter(Boolean);
  return {
    header: printed.map(([title]) => title),
    rows: rows.map((row) => printed.map(([, text]) => text(row))),
    isText: printed.map((_, place) => place < 2),
    keys: 2,
  };
}

function showTable(section, headings, rows) {
  const table = h("table", {}, h("thead", {}, h("tr", {}, headings)), h("tbody", {}, rows));
  byId(section).querySelector(".scroll").replaceChildren(table);
}

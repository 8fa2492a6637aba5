// The table of standings shows each method's figures, and its paired lead over the reference.

const KINDS = { 1: "better", 0: "level", "-1": "worse" };
const ARROWS = { 1: "▲ ", 0: "", "-1": "▼ " };

function nameOf(method, view) {
  const badge = (text, selector = "span.badge") => [" ", h(selector, text)];
  return [
    swatch(method),
    h("span.name", method.name),
    method.own && badge("yours", "span.badge.own"),
    method.badges.map((text) => badge(text)),
    method === view.reference && badge("reference"),
  ];
}

// A figure stands above its interval, and behind an arrow if it differs significantly.
function marked([figure = "", interval], sign = 0) {
  return [h("b", ARROWS[sign] + figure), " ", h("small", interval !== "n/a" && interval)];
}

const nameCell = (content) => h("th.name.text", { scope: "row" }, content);
const rankText = (row) => String(row.rank || "n/a");

function showTable(section, headings, rows, cells) {
  const body = rows.map((row, i) => h(row.method.own ? "tr.own" : "tr", cells(row, i)));
  const table = h("table", h("thead", h("tr", headings)), h("tbody", body));
  fill(byId(section).querySelector(".scroll"), table);
}

// A column sorts by `value(row)`: with a `sign` of 1 the greatest first, with -1 the least first,
// and without one as text. It shows `cell(row)`, or else the value.
function mainColumns(view) {
  const { track, metric, reference, rows } = view;
  const lead = (row) => row.leads.get(reference) ?? { mean: 0, ...NO_INTERVAL, sign: 0 };
  const axisEnds = extent([0, ...rows.map(lead).flatMap(ends)]);
  const leadCell = (row) => {
    const { texts, sign } = withTexts(lead(row), metric);
    return row.method !== reference && h(`span.${KINDS[sign]}`, marked(texts, sign));
  };
  const columns = [
    {
      name: "rank",
      title: "Rank",
      sign: -1,
      value: (row) => row.rank,
      cell: (row) => marked([rankText(row), row.range]),
    },
    { name: "name", title: capital(track.noun), value: (row) => row.method.name },
    {
      name: "value",
      title: metric.label,
      hint: !metric.summary && "95% interval",
      sign: metric.sign,
      value: (row) => -metric.sign * row.rank,
      cell: (row) => marked(estimateTexts(row, metric)),
    },
    {
      name: "lead",
      title: `Minus ${reference.name}`,
      hint: !metric.summary && "paired, 95% interval",
      sign: metric.sign,
      value: (row) => lead(row).mean,
      cell: leadCell,
    },
    { name: "bar", cell: (row) => leadBar(lead(row), axisEnds) },
  ];
  return rows.length > 1 ? columns : columns.slice(0, -2);
}

function furtherColumns({ track, leaderboard, metrics, metric, scope, rows }) {
  const metricColumn = (each) => {
    const standings = new Standings(leaderboard, each, scope);
    const means = new Map(rows.map((row) => [row, standings.estimate(row.method).mean]));
    const value = (row) => means.get(row);
    const column = { name: each.name, title: each.label, sign: each.sign, value };
    return known(rows.map(value)).length && { ...column, cell: (row) => number(value(row), each) };
  };
  const hasFailures = rows.some((row) => row.failed);
  return [
    ...metrics.filter((each) => each !== metric).map(metricColumn),
    { name: "seeds", title: "Seeds", sign: 1, value: (row) => row.seeds },
    hasFailures && { name: "failed", title: "Failed", sign: -1, value: (row) => row.failed },
    track.showsTuning && { name: "tuning", title: "Tuned on", value: (row) => row.method.tuning },
  ].filter(Boolean);
}

function sortedRows(rows, { value, sign }, reversed) {
  const missing = (row) => Number.isNaN(value(row));
  const order = (a, b) => (sign ? sign * (value(b) - value(a)) : value(a).localeCompare(value(b)));
  const direction = reversed ? -1 : 1;
  return rows.toSorted((a, b) => missing(a) - missing(b) || direction * order(a, b) || 0);
}

function drawStandings(view) {
  const further = furtherColumns(view);
  const columns = [...mainColumns(view), ...further];
  const asked = address().get("sort") ?? "";
  const reversed = asked.startsWith("-");
  const sorting = columns.find((c) => c.value && c.name === asked.replace(/^-/, "")) ?? columns[0];
  const rows = sortedRows(view.rows, sorting, reversed);

  const classes = ({ name, value, sign }) => (value && !sign ? `${name}.text` : name);
  const heading = (column) => {
    if (!column.title) return h(`td.${column.name}`);
    // The first choice of a heading puts the best first, also when the table opens in that order.
    const again = column === sorting && asked && !reversed;
    const onclick = () => choose({ sort: (again ? "-" : "") + column.name });
    const direction = (column.sign === 1) === reversed ? "ascending" : "descending";
    const state = column === sorting && { "aria-sort": direction };
    return h(`th.${classes(column)}`, { scope: "col", ...state }, [
      h("button", { id: `sort-${column.name}`, onclick }, column.title),
      column.hint && h("small", column.hint),
    ]);
  };
  const cell = (row, column) => {
    if (column.name === "name") return nameCell(nameOf(row.method, view));
    return h(`td.${classes(column)}`, column.cell ? column.cell(row) : count(column.value(row)));
  };
  showTable("standings", columns.map(heading), rows, (row) => columns.map((c) => cell(row, c)));
  const [data, table] = [standingsData(view, further, rows), paperTable(view, further, rows)];
  offerDownloads("standings", view, { data, table });
}

function standingsData({ track, metric, reference }, further, rows) {
  const names = `rank rank_low rank_high ${metric.name} low high reference difference difference_low difference_high`;
  const line = (row) => [
    [row.method.name, row.rank, row.rankLow, row.rankHigh, ends(row)],
    [reference.name, ends(row.leads.get(reference) ?? { mean: NaN, ...NO_INTERVAL })],
    further.map((column) => column.value(row)),
  ];
  const header = [track.noun, names.split(" "), further.map((column) => column.name)];
  return [header, ...rows.map(line)].map((parts) => parts.flat(2));
}

// A paper needs only these columns, as in standings_tables.py.
function paperTable({ track, metric, reference }, further, rows) {
  const lead = (row) =>
    row.method === reference ? ["", ""] : withTexts(row.leads.get(reference), metric).texts;
  const companion = further.find((column) => column.name === metric.companion);
  const columns = [
    ["Rank", (row) => rankText(row) + (row.range ? ` (${row.rankLow}-${row.rankHigh})` : "")],
    [capital(track.noun), (row) => row.method.name],
    [metric.label, (row) => number(row.mean, metric)],
    !metric.summary && ["95% interval", (row) => estimateTexts(row, metric)[1]],
    rows.length > 1 && [`Minus ${reference.name}`, (row) => lead(row)[0]],
    rows.length > 1 && !metric.summary && ["Its interval", (row) => lead(row)[1]],
    companion && [companion.title, companion.cell],
  ].filter(Boolean);
  const body = rows.map((row) => columns.map(([, text]) => text(row)));
  return { lines: [columns.map(([title]) => title), ...body], textColumns: 2 };
}

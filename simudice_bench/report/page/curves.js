// These charts show the learning curves, the performance profile and the training curves.

// Too many lines hide each other, so until the reader picks some, only these are drawn.
function featured({ rows, picked, reference }) {
  if (picked.length || rows.length <= DATA.mostLines) return rows;
  const mine = rows.filter((row) => row.method.own).slice(0, DATA.leaders);
  return rows.filter(
    (row, i) => i < DATA.leaders || mine.includes(row) || row.method === reference,
  );
}

// `header` names the CSV's columns: the line, x, y and any interval.
function showChart(section, view, chart, header) {
  const frame = byId(section).querySelector(".frame");
  fill(frame, lineChart(chart, Math.max(280, frame.clientWidth)));
  const data = chart.lines.flatMap(({ method, points }) =>
    points.map((point) => [method.name, point.x, ...ends(point)].slice(0, header.length)),
  );
  offerDownloads(section, view, { chart, data: [header, ...data] });
}

function drawCharts(view) {
  const drawn = featured(view).flatMap((row) => (row.rank ? [row.method] : []));
  const note = `The charts draw the first ${DATA.leaders}, the reference and the best of yours. Pick ${view.track.noun}s above to draw others.`;
  fill(byId("drawn"), drawn.length < view.rows.length && !view.picked.length && note);
  drawCurves(view, drawn);
  drawProfile(view, drawn);
  drawTraining(view);
}

function drawCurves(view, methods) {
  const { track, leaderboard, metric, scope } = view;
  const sizes = commonSizes(scope);
  const parts = sizes.map((size) => new Standings(leaderboard, metric, atSize(scope, size)));
  const points = (method) => parts.map((part, i) => ({ x: sizes[i], ...part.estimate(method) }));
  const levels = scope.map((dataset) => dataset.levels[metric.name] ?? {});
  const shared = Object.keys(levels[0]).filter((name) => levels.every((each) => name in each));
  const chart = {
    title: `${metric.label} by dataset size; the table by size has its numbers`,
    across: { label: "Episodes of data", log: true },
    upward: metric,
    lines: methods.map((method) => ({ method, points: points(method) })),
    levels: shared.map((name) => [name, mean(levels.map((each) => each[name]))]),
  };
  byId("curves").hidden = !sizes.length;
  showChart("curves", view, chart, [track.noun, "episodes", metric.name, "low", "high"]);
}

// The profile is the share of trials that beat each value, with equal weight for each dataset.
function drawProfile(view, methods) {
  const metric = view.metrics.find((each) => each.name === view.metric.array);
  const values = methods.map((method) => view.standings.grids(method).map(joined).map(known));
  const seen = values.flat().flatMap(limits);
  const [low, high] = metric.bounds.every(Number.isFinite) ? metric.bounds : extent(seen);
  const thresholds = Array.from({ length: 51 }, (_, i) => low + ((high - low) * i) / 50);
  // The margin lets a trial at the best end count all the way.
  const hardest = metric.sign * (metric.sign > 0 ? high : low) - 1e-5 * (high - low);
  const point = (datasets, x) => {
    const beats = (value) => metric.sign * value > Math.min(metric.sign * x, hardest);
    return {
      x,
      mean: mean(known(datasets.map((each) => each.filter(beats).length / each.length))),
    };
  };
  const chart = {
    title: `The share of trials that beat each ${metric.label.toLowerCase()}`,
    across: metric,
    upward: { label: "Trials that do better", percent: true, include: [0, 1] },
    lines: methods.map((method, i) => ({
      method,
      points: thresholds.map((x) => point(values[i], x)),
    })),
  };
  showChart("profile", view, chart, [view.track.noun, metric.name, "share"]);
}

// This one chart comes from trials of its own, and so does not follow the selection.
function drawTraining(view) {
  const { training } = view.track;
  byId("training").hidden = !training;
  if (!training) return;
  const note = `${training.title}, at the largest size and seed 0, whatever the selection.`;
  fill(byId("training").querySelector(".note"), note);
  const axes = { across: { label: "Passes", log: true }, upward: { label: "Error", include: [0] } };
  const captioned = { ...view, caption: `${training.title}.` };
  showChart("training", captioned, { ...training, ...axes }, ["line", "passes", "error"]);
}

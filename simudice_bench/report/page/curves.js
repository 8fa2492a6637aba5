// The learning curves, the performance profile and the training curves.

// Too many lines hide each other, so until the reader picks some, only these are drawn.
function featured({ rows, picked, reference }) {
  const mine = rows.filter((row) => row.method.own).slice(0, DATA.leaders);
  const chosen = (row, place) =>
    place < DATA.leaders || mine.includes(row) || row.method === reference;
  return rows.filter(
    (row, place) => picked.length || rows.length <= DATA.mostLines || chosen(row, place),
  );
}

function showChart(section, view, chart, data) {
  const frame = byId(section).querySelector(".frame");
  frame.replaceChildren(lineChart(chart, Math.max(280, frame.clientWidth)));
  offerDownloads(section, view, { chart, data });
}

function drawCharts(view) {
  const { track, metric, scope } = view;
  const drawn = featured(view)
    .filter((row) => row.rank)
    .map((row) => row.method);
  byId("drawn").textContent =
    drawn.length < view.rows.length && !view.picked.length
      ? `The charts draw the first ${DATA.leaders}, the reference and the best of yours. Pick ${track.noun}s above to draw others.`
      : "";

  const sizes = commonSizes(scope);
  const bySize = sizes.map((size) => new Measured(track, metric, atSize(scope, size)));
  const curves = drawn.map((method) => ({
    method,
    points: bySize.map((each, i) => ({ x: sizes[i], ...each.estimate(method) })),
  }));
  const labels = Object.keys(scope[0].levels[metric.name] ?? {});
  const levels = labels.map((label) => [
    label,
    mean(scope.map((part) => part.levels[metric.name]?.[label] ?? NaN)),
  ]);
  byId("curves").hidden = !sizes.length;
  showChart(
    "curves",
    view,
    {
      title: `${metric.label} by dataset size; the table by size has its numbers`,
      across: { label: "Episodes of data", values: sizes, log: true },
      upward: metric,
      lines: curves,
      levels: Object.fromEntries(levels.filter(([, level]) => !Number.isNaN(level))),
    },
    [
      [track.noun, "episodes", metric.name, "low", "high"],
      ...curves.flatMap(({ method, points }) =>
        points.map((p) => [method.name, p.x, p.mean, p.low, p.high]),
      ),
    ],
  );

  const base = view.metrics.find((each) => each.name === metric.array);
  const seen = drawn.flatMap((method) =>
    view.measured.grids(method).map((grid) => limits(joined(grid))),
  );
  const [low, high] = base.bounds.every(Number.isFinite) ? base.bounds : extent(seen.flat());
  const margin = 1e-5 * (high - low); // so that a trial at the best end counts all the way
  const thresholds = Array.from({ length: 51 }, (_, i) => low + ((high - low) * i) / 50);
  const tested = thresholds.map((each) =>
    base.sign > 0 ? Math.min(each, high - margin) : Math.max(each, low + margin),
  );
  const profiles = drawn.map((method) => ({
    method,
    points: view.measured
      .profile(method, tested)
      .map((share, i) => ({ x: thresholds[i], mean: share })),
  }));
  showChart(
    "profile",
    view,
    {
      title: `The share of trials that beat each ${base.label.toLowerCase()}`,
      across: { ...base, values: thresholds },
      upward: { label: "Trials that do better", percent: true, include: [0, 1] },
      lines: profiles,
    },
    [
      [track.noun, base.name, "share"],
      ...profiles.flatMap(({ method, points }) => points.map((p) => [method.name, p.x, p.mean])),
    ],
  );
}

// The one chart that comes from trials of its own, and so does not follow the selection.
function drawTraining(view) {
  const [chart] = view.track.panels;
  byId("training").hidden = !chart;
  if (!chart) return;
  byId("training").querySelector(".note").textContent =
    `${chart.title}, at the largest size and seed 0, whatever the selection.`;
  const data = chart.lines.flatMap(({ method, points }) =>
    points.map((p) => [method.name, p.x, p.mean]),
  );
  showChart("training", { ...view, scopeSentence: `${chart.title}.`, caveats: [] }, chart, [
    ["line", "passes", "error"],
    ...data,
  ]);
}

// Line charts as SVG, with the legend inside. Attributes hold the colours for a white page, which
// a downloaded chart keeps; the style sheet overrides them in the dark.

const FONT = { "font-family": "system-ui, sans-serif", "font-size": 12.5 };
const ROW = 17; // pixels, for a line of text
const LETTER = 6.9;

function roundTicks(low, high) {
  const rough = (high - low) / 5;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 2.5, 5, 10].find((factor) => factor * power >= rough * 0.999);
  const first = Math.ceil(low / step - 1e-9);
  const length = Math.floor(high / step + 1e-9) - first + 1;
  return Array.from({ length }, (_, i) => Number(((first + i) * step).toPrecision(10)));
}

// The ends of an axis that holds these values, which is never of no length.
function extent(values) {
  const [low, high] = values.some(Number.isFinite) ? limits(values) : [0, 1];
  return high - low > 1e-6 ? [low, high] : [low - 0.5, high + 0.5];
}

function wrapText(text, width) {
  const most = Math.floor(width / LETTER);
  return text.match(new RegExp(`\\S.{0,${most - 1}}(?=\\s|$)|\\S{1,${most}}`, "gu")) ?? [];
}

function legendOf(lines, top, width) {
  let [x, y] = [8, top];
  const entries = lines.map(({ method }) => {
    const name = wrapText(method.name, width - 56);
    const room =
      name.length > 1 ? width : 52 + LETTER * name[0].replace(/[^\0-\u2e7f]/gu, "xx").length;
    if (x > 8 && x + room > width) [x, y] = [8, y + ROW + 3];
    const entry = svg(
      "g",
      { class: "legend", transform: `translate(${x} ${y})` },
      sample(method),
      name.map((part, i) => svg("text", { x: 36, y: 11.5 + ROW * i }, part)),
    );
    [x, y] = [x + room, y + ROW * (name.length - 1)];
    return entry;
  });
  return [entries, y + ROW + 6];
}

// Levels that nearly meet share a label.
function levelsOf(levels, up, left, right) {
  const groups = [];
  const rules = Object.entries(levels)
    .sort((a, b) => b[1] - a[1])
    .map(([label, level]) => {
      if (groups.length && up(level) - groups.at(-1).y < 13) groups.at(-1).labels.push(label);
      else groups.push({ y: up(level), labels: [label] });
      return svg("path", {
        class: "axis level",
        d: `M${left} ${up(level)}H${right}`,
        stroke: "#777",
        "stroke-dasharray": "1.5 3",
      });
    });
  const labels = groups.map(({ y, labels }) =>
    svg(
      "text",
      {
        class: "halo",
        x: right,
        y: y - 4,
        "text-anchor": "end",
        "font-size": 11.5,
        stroke: "#fff",
        "stroke-width": 3,
        "paint-order": "stroke",
      },
      labels.join(", "),
    ),
  );
  return [rules, labels];
}

// A line is { method, points }, and a point { x, mean, low, high }.
function lineChart({ title, across, upward, lines, levels = {}, caption = "" }, width) {
  const heading = wrapText(caption, width - 16);
  const [left, right, top] = [58, width - 12, 20 + ROW * heading.length];
  const bottom = top + clip(0.55 * width, 200, 300);
  const heights = lines.flatMap((line) => line.points.flatMap((p) => [p.mean, p.low, p.high]));
  const [lowest, highest] = extent([
    ...heights,
    ...Object.values(levels),
    ...(upward.include ?? []),
  ]);
  const bend = across.log ? Math.log : (value) => value;
  const [first, last] = extent(across.values.map(bend));
  const over = (x) =>
    +(left + 10 + ((bend(x) - first) / (last - first)) * (right - left - 26)).toFixed(1);
  const up = (y) =>
    +(bottom - 6 - ((y - lowest) / (highest - lowest)) * (bottom - top - 6)).toFixed(1);
  const tick = (value, axis) =>
    axis.percent
      ? `${+(100 * value).toPrecision(8)}%`
      : value.toLocaleString("en", { maximumFractionDigits: 8 });
  const xTicks = across.log ? across.values : roundTicks(first, last);
  const widest = Math.max(...xTicks.map((x) => tick(x, across).length));
  const skip = Math.ceil((xTicks.length * (widest * LETTER + 4)) / (right - left));

  const drawn = lines.map(({ method, points }, place) => {
    const at = (key) =>
      points.filter((p) => Number.isFinite(p[key])).map((p) => `${over(p.x)},${up(p[key])}`);
    const every = Math.ceil(points.length / 10);
    const marked = at("mean").filter((_, i) => i % every === place % every);
    return build(
      stroke(method, at("mean"), marked, [...at("low"), ...at("high").reverse()]),
      { "data-name": method.name },
      [],
    );
  });
  const [rules, labels] = levelsOf(levels, up, left, right);
  const [legend, height] = legendOf(lines, bottom + 48, width);
  const middle = { "text-anchor": "middle" };
  return svg(
    "svg",
    {
      viewBox: `0 0 ${width} ${height}`,
      width,
      height,
      role: "img",
      "aria-label": title,
      class: "chart",
      fill: "#222",
      ...FONT,
    },
    svg("rect", { class: "paper", width, height, fill: "#fff" }),
    heading.map((part, i) => svg("text", { x: 8, y: ROW * (i + 1) }, part)),
    roundTicks(lowest, highest).flatMap((y) => [
      svg("path", { class: "grid", d: `M${left} ${up(y)}H${right}`, stroke: "#e6e6e6" }),
      svg("text", { x: left - 6, y: up(y) + 4, "text-anchor": "end" }, tick(y, upward)),
    ]),
    xTicks
      .filter((_, i) => i % skip === 0)
      .map((x) => svg("text", { x: over(x), y: bottom + 17, ...middle }, tick(x, across))),
    svg("path", {
      class: "axis",
      d: `M${left} ${top - 6}V${bottom}H${right}${xTicks.map((x) => `M${over(x)} ${bottom}v4`).join("")}`,
      fill: "none",
      stroke: "#777",
    }),
    svg("text", { x: (left + right) / 2, y: bottom + 36, ...middle }, across.label),
    svg(
      "text",
      { transform: `translate(13 ${(top + bottom) / 2}) rotate(-90)`, ...middle },
      upward.label,
    ),
    rules,
    drawn.reverse(),
    labels,
    legend,
  );
}

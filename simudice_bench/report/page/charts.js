// Line charts are SVG, with the legend inside. Attributes hold the colours for a white page, which
// a downloaded chart keeps; the style sheet overrides them in the dark.

const INK = { fill: "#222", "font-family": "system-ui, sans-serif", "font-size": 12.5 };
const HALO = { "font-size": 11.5, stroke: "#fff", "stroke-width": 3, "paint-order": "stroke" };
const ROW = 17; // pixels, for a line of text
const LETTER = 6.9;

const textAt = (text, x, y, anchor = "start", look = {}) =>
  svg("text", { x, y, "text-anchor": anchor, ...look }, text);

function roundTicks([low, high]) {
  const rough = (high - low) / 5;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 2.5, 5, 10].find((factor) => factor * power >= rough * 0.999);
  const first = Math.ceil(low / step - 1e-9);
  const length = Math.floor(high / step + 1e-9) - first + 1;
  return Array.from({ length }, (_, i) => Number(((first + i) * step).toPrecision(10)));
}

// An axis that holds these values has these ends. It is never of no length.
function extent(values) {
  const [low, high] = values.some(Number.isFinite) ? limits(values) : [0, 1];
  return high - low > 1e-6 ? [low, high] : [low - 0.5, high + 0.5];
}

// The function that this returns takes a value on an axis to its pixel.
function scale([low, high], start, end) {
  return (value) => +(start + ((value - low) / (high - low)) * (end - start)).toFixed(1);
}

function tickText(value, axis) {
  if (axis.percent) return `${+(100 * value).toPrecision(8)}%`;
  return value.toLocaleString("en", { maximumFractionDigits: 8 });
}

function wrapText(text, width) {
  const most = Math.floor(width / LETTER);
  return text.match(new RegExp(`\\S.{0,${most - 1}}(?=\\s|$)|\\S{1,${most}}`, "gu")) ?? [];
}

function legendOf(lines, top, width) {
  let [x, y] = [8, top];
  const entries = lines.map(({ method }) => {
    const name = wrapText(method.name, width - 56);
    const letters = name[0].replace(/[^\0-\u2e7f]/gu, "xx").length; // East Asian ones are wide
    const room = name.length > 1 ? width : 52 + LETTER * letters;
    if (x > 8 && x + room > width) [x, y] = [8, y + ROW + 3];
    const texts = name.map((part, i) => textAt(part, 36, 11.5 + ROW * i));
    const entry = svg("g.legend", { transform: `translate(${x} ${y})` }, sample(method), texts);
    [x, y] = [x + room, y + ROW * (name.length - 1)];
    return entry;
  });
  return [entries, y + ROW + 6];
}

// Levels that nearly meet share a label.
function levelLabels(levels, up, right) {
  const groups = [];
  for (const [name, level] of levels.toSorted((a, b) => b[1] - a[1])) {
    if (groups.length && up(level) - groups.at(-1).y < 13) groups.at(-1).names.push(name);
    else groups.push({ y: up(level), names: [name] });
  }
  const look = { class: "halo", ...HALO };
  return groups.map(({ y, names }) => textAt(names.join(", "), right, y - 4, "end", look));
}

// A line is { method, points }, a point { x, mean, low, high }, and a level [name, height].
function lineChart({ title, across, upward, lines, levels = [], caption = "" }, width) {
  const heading = wrapText(caption, width - 16);
  const [left, right, top] = [58, width - 12, 20 + ROW * heading.length];
  const bottom = top + clip(0.55 * width, 200, 300);
  const points = lines.flatMap((line) => line.points);
  const xs = [...ascending([...new Set(points.map((point) => point.x))])];
  const heights = [points.map(ends), levels.map(([, level]) => level), upward.include ?? []];
  const bend = across.log ? Math.log : (value) => value;
  const [xEnds, yEnds] = [extent(xs.map(bend)), extent(heights.flat(2))];
  const over = (x) => scale(xEnds, left + 10, right - 16)(bend(x));
  const up = scale(yEnds, bottom - 6, top);
  const rule = (selector, y, look) => svg(selector, { d: `M${left} ${up(y)}H${right}`, ...look });

  const xTicks = across.log ? xs : roundTicks(xEnds);
  const widest = Math.max(...xTicks.map((x) => tickText(x, across).length));
  const skip = Math.ceil((xTicks.length * (widest * LETTER + 4)) / (right - left));
  const notches = xTicks.map((x) => `M${over(x)} ${bottom}v4`).join("");
  const frame = `M${left} ${top - 6}V${bottom}H${right}${notches}`;
  const axes = [
    roundTicks(yEnds).map((y) => [
      rule("path.grid", y, { stroke: "#e6e6e6" }),
      textAt(tickText(y, upward), left - 6, up(y) + 4, "end"),
    ]),
    xTicks.map(
      (x, i) => i % skip === 0 && textAt(tickText(x, across), over(x), bottom + 17, "middle"),
    ),
    svg("path.axis", { d: frame, fill: "none", stroke: "#777" }),
    textAt(across.label, (left + right) / 2, bottom + 36, "middle"),
    textAt(upward.label, -(top + bottom) / 2, 13, "middle", { transform: "rotate(-90)" }),
    levels.map(([, y]) => rule("path.axis", y, { stroke: "#777", "stroke-dasharray": "1.5 3" })),
  ];

  const drawn = lines.map(({ method, points }, place) => {
    const at = (key) =>
      points.filter((p) => Number.isFinite(p[key])).map((p) => `${over(p.x)},${up(p[key])}`);
    const every = Math.ceil(points.length / 10);
    const markers = at("mean").filter((_, i) => i % every === place % every);
    return stroke(method, at("mean"), markers, [...at("low"), ...at("high").reverse()]);
  });
  const [legend, height] = legendOf(lines, bottom + 48, width);
  const size = { viewBox: `0 0 ${width} ${height}`, width, height };
  return svg("svg.chart", { ...size, role: "img", "aria-label": title, ...INK }, [
    svg("rect.paper", { width, height, fill: "#fff" }),
    heading.map((part, i) => textAt(part, 8, ROW * (i + 1))),
    [axes, drawn.reverse(), levelLabels(levels, up, right), legend],
  ]);
}

// A method's line and marker, and the small drawings inside tables.

const MARKERS = {
  o: "m-3.5 0a3.5 3.5 0 1 0 7 0a3.5 3.5 0 1 0 -7 0",
  s: "m-3.2 -3.2h6.4v6.4h-6.4z",
  "^": "m0 -4.6l4.2 7.6h-8.4z",
  D: "m0 -4.6l4.2 4.6l-4.2 4.6l-4.2 -4.6z",
  v: "m0 4.6l4.2 -7.6h-8.4z",
  P: "m-1.4 -4.4h2.8v3h3v2.8h-3v3h-2.8v-3h-3v-2.8h3z",
  X: "m0 -2l2.2 -2.2l2 2l-2.2 2.2l2.2 2.2l-2 2l-2.2 -2.2l-2.2 2.2l-2 -2l2.2 -2.2l-2.2 -2.2l2 -2z",
};

function stroke(method, points, marked = points, band = []) {
  const { color, dash, marker } = method.style;
  const dashes = dash.map((length) => 2 * length).join(" ") || "none";
  const width = method.own ? 2.6 : 1.8;
  return svg(
    "g",
    { class: "mark", color, style: `--own: ${color}`, fill: "currentColor" },
    band.length > 2 && svg("polygon", { class: "band", points: band.join(" "), opacity: 0.15 }),
    band.length === 2 &&
      svg("polyline", {
        class: "band",
        points: band.join(" "),
        opacity: 0.25,
        stroke: "currentColor",
        "stroke-width": 8,
      }),
    svg("polyline", {
      points: points.join(" "),
      fill: "none",
      stroke: "currentColor",
      "stroke-width": width,
      "stroke-dasharray": dashes,
    }),
    svg("path", { d: marked.map((point) => `M${point}${MARKERS[marker]}`).join("") }),
  );
}

const sample = (method) => stroke(method, ["0,7", "30,7"], ["15,7"]);
const swatch = (method) =>
  svg("svg", { width: 30, height: 14, "aria-hidden": true, class: "swatch" }, sample(method));

// A difference and its interval, on a scale that all the rows of the standings share.
function leadBar(lead, [lowest, highest], kind) {
  const over = (value) => (6 + (148 * (value - lowest)) / (highest - lowest)).toFixed(1);
  return svg(
    "svg",
    { width: 160, height: 26, class: `bar ${kind}`, "aria-hidden": true },
    svg("path", { class: "axis", d: `M${over(0)} 0v26` }),
    Number.isFinite(lead.low) &&
      svg("path", {
        d: `M${over(lead.low)} 13H${over(lead.high)}`,
        stroke: "currentColor",
        "stroke-width": 2.5,
      }),
    Number.isFinite(lead.mean) &&
      svg("circle", { cx: over(lead.mean), cy: 13, r: 3.5, fill: "currentColor" }),
  );
}

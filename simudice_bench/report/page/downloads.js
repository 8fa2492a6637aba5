// What is shown, as a file.

function save(name, blob) {
  const link = h("a", { href: URL.createObjectURL(blob), download: name });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

function csv(lines) {
  const cell = (value) => {
    if (typeof value === "number") return Number.isNaN(value) ? "" : String(+value.toPrecision(7));
    const text = /^ *[=+\-@\t\r']/.test(value) ? `'${value}` : value; // or it would run as a formula
    return /[",\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
  };
  return lines.map((line) => `${line.map(cell).join(",")}\n`).join("");
}

const svgBlob = (chart) =>
  new Blob([new XMLSerializer().serializeToString(chart)], { type: "image/svg+xml" });

async function pngBlob(chart) {
  const image = new Image();
  image.src = URL.createObjectURL(svgBlob(chart));
  await image.decode();
  const canvas = h("canvas", { width: 3 * image.width, height: 3 * image.height });
  canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
  URL.revokeObjectURL(image.src);
  return new Promise((resolve) => canvas.toBlob(resolve));
}

// `content` has `data` (rows for a CSV file), and either a `table` or a `chart`.
function offerDownloads(section, view, content) {
  const caption = [view.scopeSentence, ...view.caveats].join(" ");
  const chart = () => lineChart({ ...content.chart, caption }, 680);
  const text = (written) => new Blob([written], { type: "text/plain;charset=utf-8" });
  const formats = [
    content.chart && ["SVG", "svg", () => svgBlob(chart())],
    content.chart && ["PNG", "png", () => pngBlob(chart())],
    ["CSV", "csv", () => text(csv(content.data))],
    content.table && [
      "LaTeX",
      "tex",
      () => text(latex(content.table, `${view.metric.label}. ${caption}`)),
    ],
  ];
  const button = ([label, suffix, make]) => {
    const onclick = async () => save(`${section}-${view.board.key}.${suffix}`, await make());
    return h(
      "button",
      { id: `${section}-${suffix}`, "aria-label": `Download the ${section} as ${label}`, onclick },
      label,
    );
  };
  byId(section)
    .querySelector(".downloads")
    .replaceChildren(...formats.filter(Boolean).map(button));
}

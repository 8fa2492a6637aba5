// The reader can save what is shown as a file.

function csv(lines) {
  const cell = (value) => {
    if (typeof value === "number") return Number.isNaN(value) ? "" : String(+value.toPrecision(7));
    const text = /^ *[=+\-@\t\r']/.test(value) ? `'${value}` : value; // or it would run as a formula
    return /[",\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
  };
  return lines.map((line) => `${line.map(cell).join(",")}\n`).join("");
}

// This writes the same text as report/latex.py. The first `textColumns` columns align left.
function latex({ lines, textColumns }, comment) {
  const letter = (each) => {
    if (new RegExp(DATA.latex.native, "u").test(each)) return DATA.latex.escapes[each] ?? each;
    const code = each.codePointAt(0).toString(16).toUpperCase().padStart(4, "0");
    return `\\ifdefined\\Umathchar ${each}\\else{}(U+${code})\\fi{}`;
  };
  const oneLine = (text) => text.trim().replace(/\s+/g, " ");
  const cell = (text, isNumber) => {
    const escaped = Array.from(oneLine(text), letter)
      .join("")
      .replace(/-(?=-)/g, "-{}");
    return isNumber ? escaped.replace(/[-+]\d[\d.]*/g, (found) => `$${found}$`) : escaped;
  };
  const [header, ...body] = lines.map(
    (line, row) =>
      `${line.map((text, i) => cell(text, row && i >= textColumns)).join(" & ")} \\\\\n`,
  );
  const sides = "l".repeat(textColumns).padEnd(lines[0].length, "r");
  return (
    `% ${oneLine(comment)}\n% Needs \\usepackage{booktabs}.\n` +
    `\\begin{tabular}{@{}${sides}@{}}\n\\toprule\n${header}\\midrule\n` +
    `${body.join("")}\\bottomrule\n\\end{tabular}\n`
  );
}

const textBlob = (text) => new Blob([text], { type: "text/plain;charset=utf-8" });
const svgBlob = (chart) =>
  new Blob([new XMLSerializer().serializeToString(chart)], { type: "image/svg+xml" });

async function pngBlob(chart) {
  const image = h("img", { src: URL.createObjectURL(svgBlob(chart)) });
  await image.decode();
  const canvas = h("canvas", { width: 3 * image.width, height: 3 * image.height });
  canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
  URL.revokeObjectURL(image.src);
  return new Promise((resolve) => canvas.toBlob(resolve));
}

// `data` holds the rows of a CSV file. A section also has either a `table` or a `chart`.
function offerDownloads(section, { leaderboard, metric, caption }, { data, table, chart }) {
  const button = (format, suffix, makeBlob) => {
    const onclick = async () => {
      const href = URL.createObjectURL(await makeBlob());
      h("a", { href, download: `${section}-${leaderboard.key}.${suffix}` }).click();
      setTimeout(() => URL.revokeObjectURL(href), 60_000);
    };
    const purpose = `Download the ${section} as ${format}`;
    return h("button", { id: `${section}-${suffix}`, "aria-label": purpose, onclick }, format);
  };
  const picture = () => lineChart({ ...chart, caption }, 680);
  fill(byId(section).querySelector(".downloads"), [
    chart && button("SVG", "svg", () => svgBlob(picture())),
    chart && button("PNG", "png", () => pngBlob(picture())),
    button("CSV", "csv", () => textBlob(csv(data))),
    table && button("LaTeX", "tex", () => textBlob(latex(table, `${metric.label}. ${caption}`))),
  ]);
}

// LaTeX tables, laid out as report/latex.py does and by its measures.

const TEX = DATA.latex;
const isForeign = (letter) => !new RegExp(TEX.native, "u").test(letter);
const letterWidth = (letter) => (isForeign(letter) ? TEX.foreignWidth : (TEX.widths[letter] ?? 1));
const textWidth = (text) => sum([...text].map(letterWidth));

function escapeLatex(text, isNumber) {
  const escape = (letter) => {
    const code = letter.codePointAt(0).toString(16).toUpperCase().padStart(4, "0");
    if (isForeign(letter)) return `\\ifdefined\\Umathchar ${letter}\\else{}(U+${code})\\fi{}`;
    return TEX.escapes[letter] ?? letter;
  };
  const escaped = [...text]
    .map(escape)
    .join("")
    .replace(/-(?=-)/g, "-{}");
  return isNumber ? escaped.replace(/[-+]\d[\d.]*/g, (found) => `$${found}$`) : escaped;
}

// Breaks after a space or a separator where it can, and anywhere where it must.
function brokenLines(text, room) {
  const lines = [""];
  for (const word of text.replace(/\s+/g, " ").split(/(?<=[ /,:[-])/)) {
    for (const piece of textWidth(word) > TEX.widest ? [...word] : [word]) {
      if (lines.at(-1) && textWidth((lines.at(-1) + piece).trimEnd()) > room) lines.push("");
      lines[lines.length - 1] += piece;
    }
  }
  return lines.map((line) => line.trim());
}

// `isText` marks the columns that align left. The first `keys` columns repeat in every part.
function latex({ header, rows, isText, keys }, comment) {
  const columns = header.map((title, place) => {
    const body = rows.map((row) =>
      isText[place] ? brokenLines(row[place], TEX.widest) : [row[place]],
    );
    const cells = [
      brokenLines(title, Math.max(...body.flat().map(textWidth), TEX.narrowest)),
      ...body,
    ];
    const side = isText[place] ? "l" : "r";
    const texts = cells.map((lines, row) => {
      const joined = lines.map((line) => escapeLatex(line, row && !isText[place])).join("\\\\");
      return lines.length > 1
        ? `\\begin{tabular}[${row ? "t" : "b"}]{@{}${side}@{}}${joined}\\end{tabular}`
        : joined;
    });
    const signs = (line, row) => (row && !isText[place] ? line.split("-").length - 1 : 0);
    const widths = cells.flatMap((lines, row) =>
      lines.map((line) => textWidth(line) + signs(line, row)),
    );
    return {
      side,
      texts,
      heights: cells.map((lines) => lines.length),
      width: Math.max(...widths) + TEX.gap,
    };
  });
  const runs = (items, room, size) =>
    items.reduce((found, item) => {
      if (!found.length || sum([...found.at(-1), item].map(size)) > room) found.push([]);
      found.at(-1).push(item);
      return found;
    }, []);
  const fixedColumns = columns.slice(0, keys);
  const room = TEX.pageWidth - sum(fixedColumns.map((column) => column.width));
  const parts = runs(columns.slice(keys), room, (column) => column.width).flatMap((run) => {
    const shown = [...fixedColumns, ...run];
    const line = (row) => `${shown.map((column) => column.texts[row]).join(" & ")} \\\\\n`;
    const height = (row) => Math.max(...shown.map((column) => column.heights[row]));
    return runs(
      rows.map((_, row) => row + 1),
      TEX.pageLines - height(0),
      height,
    ).map(
      (places) =>
        `\\begin{tabular}{@{}${shown.map((column) => column.side).join("")}@{}}\n\\toprule\n${line(0)}` +
        `\\midrule\n${places.map(line).join("")}\\bottomrule\n\\end{tabular}\n`,
    );
  });
  return `% ${comment.replace(/\s+/g, " ")}\n${TEX.opening}${parts.join(TEX.between)}${TEX.closing}`;
}

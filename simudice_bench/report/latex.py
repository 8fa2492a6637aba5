"""LaTeX tables that fit an `article` page, with booktabs as the only package.

Long names and headings break into lines. A table that is still too wide or too long goes on in
further parts beneath the first. Widths count digits of `\\footnotesize`. The page's download lays
its tables out in the same way, by `MEASURES`.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple, TypeVar

Item = TypeVar("Item")

_PAGE_WIDTH = 77  # the text is 81, 78 and 78 digits wide at 10, 11 and 12 points
_PAGE_LINES = 42
_GAP = 1.75  # between columns
_WIDEST, _NARROWEST = 24, 9  # where a name and a heading break
_NATIVE = "[ -~À-ÏÑ-ÖØ-Ýß-ïñ-öø-ýÿ]"  # what pdflatex sets without a package
_FOREIGN_WIDTH = 10.5  # it prints any other letter's code, as in (U+03B5)
_WIDTHS = {  # of Computer Modern's letters, rounded up to exact binary fractions
    letter: width
    for width, letters in {
        0.625: "il.,:;'`![]|",
        0.6875: " fj-",
        0.8125: "rstI()",
        0.90625: "cez",
        1.125: "bdhknpquvxyJSñùúûüýÿ",
        1.59375: "wABCDEFGHKLNOPQRTUVXYZ+=<>&@",
        1.6875: "m#%",
        2.0625: "MW" + "".join(map(chr, range(ord("À"), ord("à")))) + "æ",
    }.items()
    for letter in letters
}
_ESCAPES = {
    "\\": r"\textbackslash{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "[": "{[}",  # at the start of a row, it would be read as an argument of \\
    "]": "{]}",
    "*": "{*}",
    "`": "{}`",  # or it would join a ! or a ? before it
    **{symbol: f"\\{symbol}" for symbol in "&%$#_{}"},
}
_OPENING = (
    "% Needs \\usepackage{booktabs}.\n"
    "\\begingroup\\footnotesize\\setlength{\\tabcolsep}{0.45em}\\noindent\n"
)
_BETWEEN, _CLOSING = "\\par\\bigskip\\noindent\n", "\\par\\endgroup\n"
MEASURES: dict[str, Any] = {
    **{"pageWidth": _PAGE_WIDTH, "pageLines": _PAGE_LINES, "gap": _GAP, "widths": _WIDTHS},
    **{"widest": _WIDEST, "narrowest": _NARROWEST, "foreignWidth": _FOREIGN_WIDTH},
    **{"native": _NATIVE, "escapes": _ESCAPES},
    **{"opening": _OPENING, "between": _BETWEEN, "closing": _CLOSING},
}


class _Column(NamedTuple):
    side: str
    texts: list[str]  # the heading, then the rows
    heights: list[int]
    width: float


def latex_table(
    lines: Sequence[Sequence[str]], is_text: Sequence[bool], keys: int, comment: str
) -> str:
    """`lines` are the headings, then the rows. The first `keys` columns repeat in every part."""
    columns = list(map(_column, zip(*lines, strict=True), is_text))
    room = _PAGE_WIDTH - sum(column.width for column in columns[:keys])
    runs = _runs(columns[keys:], room, lambda column: column.width) or [[]]
    parts = [part for run in runs for part in _parts(columns[:keys] + run)]
    return f"% {' '.join(comment.split())}\n{_OPENING}{_BETWEEN.join(parts)}{_CLOSING}"


def _parts(columns: list[_Column]) -> Iterable[str]:
    def line(row: int) -> str:
        return " & ".join(column.texts[row] for column in columns) + " \\\\\n"

    def height(row: int) -> int:
        return max(column.heights[row] for column in columns)

    sides = "".join(column.side for column in columns)
    for rows in _runs(range(1, len(columns[0].texts)), _PAGE_LINES - height(0), height):
        yield (
            f"\\begin{{tabular}}{{@{{}}{sides}@{{}}}}\n\\toprule\n{line(0)}\\midrule\n"
            f"{''.join(map(line, rows))}\\bottomrule\n\\end{{tabular}}\n"
        )


def _column(texts: Sequence[str], is_text: bool) -> _Column:
    body = [_broken(text, _WIDEST) if is_text else [text] for text in texts[1:]]
    room = max(_NARROWEST, *(_width(line) for lines in body for line in lines))
    cells, side, written = [_broken(texts[0], room), *body], "l" if is_text else "r", []
    for row, lines in enumerate(cells):
        joined = "\\\\".join(_escaped(line, bool(row) and not is_text) for line in lines)
        opening = f"\\begin{{tabular}}[{'t' if row else 'b'}]{{@{{}}{side}@{{}}}}"
        written.append(f"{opening}{joined}\\end{{tabular}}" if len(lines) > 1 else joined)
    width = max(
        _width(line) + (_signs(line) if row and not is_text else 0)
        for row, lines in enumerate(cells)
        for line in lines
    )
    return _Column(side, written, list(map(len, cells)), width + _GAP)


def _runs(items: Iterable[Item], room: float, size: Callable[[Item], float]) -> list[list[Item]]:
    runs: list[list[Item]] = []
    for item in items:
        if not runs or sum(map(size, [*runs[-1], item])) > room:
            runs.append([])
        runs[-1].append(item)
    return runs


def _broken(text: str, room: float) -> list[str]:
    """Breaks after a space or a separator where it can, and anywhere where it must."""
    lines = [""]
    for word in re.split(r"(?<=[ /,:\[-])", re.sub(r"\s+", " ", text)):
        for piece in word if _width(word) > _WIDEST else [word]:
            if lines[-1] and _width((lines[-1] + piece).rstrip()) > room:
                lines.append("")
            lines[-1] += piece
    return [line.strip() for line in lines]


def _width(text: str) -> float:
    foreign = re.sub(_NATIVE, "", text)
    return sum(_WIDTHS.get(letter, 1) for letter in text) + (_FOREIGN_WIDTH - 1) * len(foreign)


def _signs(number: str) -> int:
    """A minus sign is about one digit wider than a hyphen."""
    return number.count("-")


def _escaped(text: str, is_number: bool) -> str:
    def escape(letter: str) -> str:
        if re.match(_NATIVE, letter):
            return _ESCAPES.get(letter, letter)
        return f"\\ifdefined\\Umathchar {letter}\\else{{}}(U+{ord(letter):04X})\\fi{{}}"

    escaped = re.sub("-(?=-)", "-{}", "".join(map(escape, text)))
    return re.sub(r"[-+]\d[\d.]*", r"$\g<0>$", escaped) if is_number else escaped

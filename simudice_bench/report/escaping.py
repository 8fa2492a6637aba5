"""Users' text stays text in Markdown and LaTeX. The templates escape HTML and SVG themselves."""

import re

_LATEX = {
    "\\": r"\textbackslash{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "[": "{[}",  # at the start of a row, it would be read as an argument of \\
    "]": "{]}",
    "*": "{*}",
    **{symbol: f"\\{symbol}" for symbol in "&%$#_{}"},
}


def markdown(text: str) -> str:
    text = re.sub(r"[\\`*_\[\]|~$#]", r"\\\g<0>", text)
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def latex(text: str) -> str:
    return "".join(_LATEX.get(letter, letter) for letter in text).replace("--", "-{}-")

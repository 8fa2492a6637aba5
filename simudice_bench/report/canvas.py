"""Everything is drawn on this matplotlib figure. Import this only in order to draw."""

import io
import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib
import matplotlib.figure

_RC_PARAMS: dict[Any, Any] = {
    "text.parse_math": False,  # a name with dollar signs stays as it is written
    "text.usetex": False,
    "font.size": 8,
    "axes.titlesize": 8,
    "axes.titlelocation": "left",
    "axes.titlepad": 4,
    "axes.labelsize": 8,
    "xtick.labelsize": 7,
    "ytick.labelsize": 7,
    "legend.fontsize": 7,
    "legend.frameon": False,
    "legend.handlelength": 3.2,
    "legend.columnspacing": 1.2,
    "legend.labelspacing": 0.35,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.linewidth": 0.6,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "axes.formatter.use_mathtext": False,
    "xtick.major.width": 0.6,
    "ytick.major.width": 0.6,
    "grid.color": "#e6e6e6",
    "grid.linewidth": 0.5,
    "lines.linewidth": 1.1,
    "lines.markersize": 3.6,
    "lines.markeredgewidth": 0,
    "savefig.dpi": 300,
    "pdf.fonttype": 42,  # many publishers refuse the default, Type 3
    "svg.fonttype": "none",  # text stays text, in any script
    "svg.hashsalt": "simudice-bench",  # so that ids, and with them the bytes, repeat
}
_UNDATED = {"svg": {"Date": None, "Creator": None}, "pdf": {"CreationDate": None}}


class Figure(matplotlib.figure.Figure):
    """This figure saves the same bytes each time, and shows in a notebook without pyplot."""

    def savefig(self, fname: Any, **options: Any) -> None:
        suffix = os.fspath(fname).rpartition(".")[2] if isinstance(fname, str | os.PathLike) else ""
        form = options.get("format") or suffix.lower()
        options.setdefault("metadata", _UNDATED.get(form))
        with matplotlib.rc_context(_RC_PARAMS), warnings.catch_warnings():
            if form == "svg":  # the viewer draws its text, with fonts of its own
                warnings.filterwarnings("ignore", "Glyph .* missing from font")
            super().savefig(fname, **options)

    def as_bytes(self, form: str, **options: Any) -> bytes:
        buffer = io.BytesIO()
        self.savefig(buffer, format=form, **options)
        return buffer.getvalue()

    def _repr_png_(self) -> bytes:
        return self.as_bytes("png", dpi=150)


@contextmanager
def new_figure(width: float, height: float) -> Iterator[Figure]:
    """Sizes are in inches. Draw inside the block, where our style holds; the user's is kept."""
    with matplotlib.rc_context(_RC_PARAMS):
        yield Figure(figsize=(width, height), layout="constrained")

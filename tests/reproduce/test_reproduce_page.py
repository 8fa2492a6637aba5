"""The manual's page agrees with the files committed beside it."""

import re
from pathlib import Path

import pandas as pd

from simudice_bench.studies.thesis.summary_page import mean_with_interval

DOCS = Path(__file__).parents[2] / "docs"


def page_rows(pattern):
    """The page's table rows whose second cell matches, without their first cell."""
    page = (DOCS / "reproduction.md").read_text("utf-8")
    return re.findall(rf"^\| [^|]+ \| ({pattern}.*) \|$", page, re.MULTILINE)


def test_each_row_of_differences_is_a_measured_one():
    differences = pd.read_csv(DOCS / "reproduction/differences.csv")
    lines = differences.groupby(["topic", "env", "agent", "baseline", "metric"])
    measured = {
        " | ".join(
            mean_with_interval(row.metric, row.mean, row.low, row.high) for row in line.itertuples()
        )
        for _, line in lines
    }
    quoted = page_rows(r"[+-][\d.]+ \(")
    assert quoted
    assert set(quoted) <= measured


def test_the_errors_are_the_measured_ones():
    errors = pd.read_csv(DOCS / "reproduction/published_errors.csv")
    wide = errors.pivot(index="agent", columns="epsilon", values="mean_absolute_error")
    measured = [f"{first:.2f} | {second:.2f}" for first, second in wide.to_numpy()]
    assert sorted(page_rows(r"0\.\d\d \|")) == sorted(measured)

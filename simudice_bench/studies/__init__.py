"""Reproductions of papers. Each is a grid of trials, a table of claims and figures.

A study's module has `SEEDS` (its default), `PAGE` (the file to open), `reproduce(options, seeds)`,
which returns the trials, and `summary(trials)`, which returns a heading and a table to print.
"""

STUDIES = {
    "thesis": "simudice_bench.studies.thesis.reproduction",
    "safe-improvement": "simudice_bench.studies.safe_improvement.reproduction",
    "dualdice": "simudice_bench.studies.dualdice.reproduction",
}

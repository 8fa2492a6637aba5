"""Open the agents' and the estimators' trial files of version 0.1.0."""

import hashlib
from dataclasses import replace
from itertools import groupby
from typing import Any

import numpy as np

from simudice_bench.mdp.task import improvement, scale_return
from simudice_bench.results.trial_csv import Seeds, row_keys
from simudice_bench.results.trials import Outcome, Schema, rounded
from simudice_bench.spreadsheet import csv_text

_AGENT_METRICS = "expected_return", "success_rate", "per_step_reward", "score"
_ESTIMATOR_METRICS = "true_value", "value", "ratio_error", "uncovered", "effective_sample_size"


def upgraded(record: dict[str, Any]) -> dict[str, Any]:
    """Return the record with the keys of format 2."""
    if "agent" in record:
        inputs = record.pop("sources")
        return record | {"inputs": inputs, "metrics": _AGENT_METRICS}
    del record["gamma"], record["targets"]  # its protocol fixes them
    grid = {key: record.pop(key) for key in ("protocol", "sizes", "seeds")}
    spec, parameters = record["spec"], record["parameters"]
    if spec and spec.startswith("simudice_bench.ope:"):
        function, bracket, rest = spec.partition(":")[2].partition("[")
        spec = function.replace("_", "-") + bracket + rest
        if function.startswith("dualdice"):  # so that it never passes for today's
            parameters = parameters | {"self_normalised": False}
    return record | {
        "spec": spec,
        "parameters": parameters,
        "inputs": {},
        "metrics": _ESTIMATOR_METRICS,
        "datasets": [entry | grid for entry in record["datasets"]],
    }


def checksum(table: Outcome, schema: Schema, seeds: Seeds) -> str:
    if schema.case:  # of the estimators' CSV as it was written
        rows = zip(row_keys(schema, seeds), table.values.tolist(), table.errors, strict=True)
        text = csv_text(schema.header[1:], ((*key, *row, error) for key, row, error in rows))
        return hashlib.sha256(text.encode()).hexdigest()
    digest, start = hashlib.sha256(), 0
    for _, places in groupby(seeds, key=lambda place: place[0]):
        span = slice(start, start + sum(seeds[place] for place in places))
        start = span.stop
        digest.update(np.nan_to_num(table.values[span] + 0.0, nan=np.inf).astype("<f8").tobytes())
        digest.update("\n".join(table.errors[span]).encode())
    return digest.hexdigest()


def with_derived(table: Outcome, schema: Schema, seeds: Seeds) -> tuple[Outcome, Schema]:
    """Add the agents' newer metrics, which follow from what was stored."""
    if schema.case:
        return table, schema
    datasets = [dataset for (dataset, _), count in seeds.items() for _ in range(count)]
    scores = {s: rounded(scale_return(s.behavior_return, s.floor, s.optimum), 6) for s, _ in seeds}
    derived = [
        (rounded(improvement(value, each.behavior_return, each.optimum), 6), scores[each])
        for value, each in zip(table.values[:, 0].tolist(), datasets, strict=True)
    ]
    wider = replace(schema, metrics=(*schema.metrics, "improvement", "behavior_score"))
    return Outcome(np.hstack([table.values, derived]), table.errors), wider

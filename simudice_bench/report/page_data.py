"""Give the page's script its trials and words.

The page holds every trial, so that it can answer any selection. In a leaderboard, each metric is
one compressed array, in the order of the methods, datasets, sizes and seeds.
"""

import base64
import math
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from simudice_bench.data.suites import DEFINITIONS, FRESH, describe_dataset
from simudice_bench.errors import counted
from simudice_bench.report.standings_plots import styles_of
from simudice_bench.report.styles import style
from simudice_bench.report.tables import short_id
from simudice_bench.results.catalogue import Catalogue
from simudice_bench.results.folder import Folder
from simudice_bench.results.scopes import OWN_DATASETS
from simudice_bench.results.scorecard import Metric, Scorecard
from simudice_bench.results.standings import Standings
from simudice_bench.results.trials import Block, MethodTrials, joined
from simudice_bench.tracks.estimator_scorecard import ERROR
from simudice_bench.tracks.estimators import TRAINED, TRAINING

NOT_STATED = "not stated"
_MESSAGES = 3  # of each method's failures, the commonest first
_TERMS = {
    "Rank": "The position by the mean; equal means share one. Its range runs from 1 plus the "
    "number of others that are significantly better, to the last place less the number that are "
    "significantly worse. Few seeds widen the range, and never improve the rank.",
    "Intervals": "95% Welch t-intervals on each seed's mean, stratified by dataset. A difference "
    "is paired: both sides get the same episodes, on the seeds that both have. One seed gives no "
    "interval.",
}

Json = dict[str, Any]


def glossary(scorecard: Scorecard, metrics: Iterable[Metric] = ()) -> dict[str, str]:
    return {**{each.label: each.meaning for each in metrics}, **_TERMS, **scorecard.glossary}


def leaderboard_label(standings: Standings) -> str:
    sizes, datasets = len({size for _, size in standings.scope}), len(standings.sizes)
    counts = f"{counted(datasets, 'dataset')}, {counted(sizes, 'size')}"
    if standings.suites[0] == OWN_DATASETS:
        return f"{OWN_DATASETS} ({counts})"
    return standings.suites[0] + (f" (partial: {counts})" if standings.is_partial else "")


def track(catalogue: Catalogue, leaderboards: dict[str, Standings]) -> Json:
    """Describe a track. Its leaderboards come by their keys in the page's address."""
    scorecard = catalogue.scorecard
    return {
        "name": f"{scorecard.noun}s",
        "noun": scorecard.noun,
        "metrics": [_metric(each, scorecard) for each in scorecard.metrics],
        "failure": scorecard.failure,
        "showsTuning": scorecard.shows_tuning,
        "reference": scorecard.reference,
        "glossary": list(glossary(scorecard).items()),
        "leaderboards": [_leaderboard(*each, catalogue) for each in leaderboards.items()],
    }


def training_chart(folder: Folder) -> Json | None:
    """Trace the minimax solver's error, on the datasets that all its checkpoints have."""
    checkpoints = folder.read_all(TRAINING.schema)
    if not checkpoints or not (scope := frozenset.intersection(*(c.scope for c in checkpoints))):
        return None
    curves = defaultdict(list)
    for each in sorted(checkpoints, key=lambda each: each.identity["parameters"]["passes"]):
        settings = each.identity["parameters"]
        error = ERROR.mean([each.block(dataset, (size,)) for dataset, size in sorted(scope)])
        curves[settings["p"]].append({"x": settings["passes"], "mean": error})
    lines = [
        {"method": {"name": f"p = {p:g}", "style": style(place)._asdict()}, "points": curves[p]}
        for place, p in enumerate(sorted(curves))
    ]
    title = f"{TRAINED} in training, on {len({dataset for dataset, _ in scope})} datasets"
    return {"title": title, "lines": lines}


def _metric(metric: Metric, scorecard: Scorecard) -> Json:
    plain = "name", "label", "meaning", "unit", "sign", "digits", "percent"
    return {key: vars(metric)[key] for key in plain} | {
        "bounds": [bound if math.isfinite(bound) else None for bound in metric.bounds],
        "summary": bool(metric.summary),
        "companion": metric.companion and metric.companion.name,
        "array": scorecard.metric().name if metric.summary else metric.name,
    }


def _leaderboard(key: str, standings: Standings, catalogue: Catalogue) -> Json:
    suite = DEFINITIONS.get(standings.suites[0].removesuffix(FRESH))
    places = [(dataset, size) for dataset, sizes in standings.sizes.items() for size in sizes]
    styles = styles_of(standings.methods, catalogue)
    methods = [
        _method(each, standings)
        | {"own": each.name in catalogue.own_names, "style": styles[each.name]._asdict()}
        | {"seeds": [len(each.cells[place].values) for place in places]}
        for each in standings.methods
    ]
    # All the trials make one long row of seeds, so that a metric takes one call.
    values, errors = joined(each.cells[place] for each in standings.methods for place in places)
    return {
        "key": key,
        "suite": standings.suites[0],
        "label": leaderboard_label(standings),
        "scopeSentence": standings.scope_sentence,
        "caveats": standings.caveats,
        "partial": standings.is_partial,
        "question": suite.question if suite and not standings.scorecard.file_prefix else "",
        "description": suite.description if suite else "Datasets that are in none of the suites.",
        "reference": standings.reference and standings.reference.name,
        "datasets": _datasets(standings),
        "methods": methods,
        "arrays": _arrays(
            Block(standings.scorecard.schema, (0,), values[None], errors[None]), standings
        ),
    }


def _arrays(block: Block, standings: Standings) -> Json:
    """Pack the values of each metric that has any, and each trial's number of failures."""
    arrays = {"failed": _packed((block.errors != "").sum(axis=2), 4)}
    for metric in standings.scorecard.metrics:
        if not metric.summary and not np.isnan(values := metric.grid(block)).all():
            # Ranks turn on differences of 1e-9, so the metric that ranks keeps every digit.
            arrays[metric.name] = _packed(values, 8 if metric is standings.metric else 4)
    return arrays


def _packed(values: np.ndarray, size: int) -> Json:
    packed = zlib.compress(values.astype(f"<f{size}").tobytes(), level=1)
    return {"bytes": size, "packed": base64.b64encode(packed).decode()}


def _datasets(standings: Standings) -> list[Json]:
    metrics = standings.scorecard.metrics
    levels = {each.name: replace(standings, metric=each).levels() for each in metrics}
    return [
        {
            "id": dataset.id,
            "label": short_id(dataset.id),
            "description": describe_dataset(dataset.id),
            "horizon": dataset.horizon,
            "checksum": dataset.checksum,
            "sizes": sizes,
            "levels": {name: each[place] for name, each in levels.items() if each[place]},
        }
        for place, (dataset, sizes) in enumerate(standings.sizes.items())
    ]


def _method(method: MethodTrials, standings: Standings) -> Json:
    identity, blocks = method.identity, [] if method.published else standings.blocks(method)
    errors = Counter(text for block in blocks for text in block.errors.flat if text)
    return {
        "name": method.name,
        "published": method.published,
        "badges": standings.scorecard.badges(method),
        "description": identity.get("description") or "",
        "tuning": identity.get("tuning") or NOT_STATED,
        "settings": ", ".join(f"{key}={each}" for key, each in identity["parameters"].items()),
        "versions": ", ".join(f"{key} {each}" for key, each in identity["versions"].items()),
        "caches": identity.get("caches") or [],
        "errors": [text for text, _ in errors.most_common(_MESSAGES)],
    }

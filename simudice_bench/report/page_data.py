"""A suite's trials and words, as the page's script reads them.

The page holds every trial, so that it can answer any selection. Each metric is one compressed
array: method after method, and within a method in the order of its layout.
"""

import base64
import math
import zlib
from collections import Counter
from collections.abc import Mapping
from typing import Any

import numpy as np

from simudice_bench.data.suites import DEFINITIONS, FRESH, describe_dataset
from simudice_bench.report.drawing import Panel
from simudice_bench.report.presentation import Presentation, styles_of
from simudice_bench.report.ranking import levels_by_dataset
from simudice_bench.report.styles import style
from simudice_bench.report.tables import short_id
from simudice_bench.results.boards import OWN_DATASETS, Board
from simudice_bench.results.results import TrackResults
from simudice_bench.results.trials import Block, DatasetKey, MethodTrials

NOT_STATED = "not stated"
_MESSAGES = 3  # of each method's failures, the commonest first


def track_data(shown: Presentation, panels: list[Panel]) -> dict[str, Any]:
    metrics = [
        {
            **{key: getattr(each, key) for key in ("name", "label", "meaning", "unit")},
            **{key: getattr(each, key) for key in ("sign", "digits", "percent")},
            "bounds": [bound if math.isfinite(bound) else None for bound in each.bounds],
            "summary": each.summary and each.summary.__name__,
            "companion": each.companion and each.companion.name,
            "array": shown.metrics[0].name if each.summary else each.name,
        }
        for each in shown.metrics
    ]
    return {
        **{"name": f"{shown.noun}s", "noun": shown.noun, "title": f"{shown.noun.title()}s"},
        **{"metrics": metrics, "failure": shown.failure, "tuned": shown.tuned},
        "rival": shown.rival,
        **{"glossary": list(shown.terms.items()), "panels": list(map(_panel, panels))},
    }


def suite_data(
    boards: Mapping[str, Board], results: TrackResults, shown: Presentation
) -> dict[str, Any]:
    """`boards` are one suite's, by their keys in the page's address."""
    methods = list(dict.fromkeys(each for board in boards.values() for each in board.methods))
    settings = list(dict.fromkeys(each for board in boards.values() for each in board.sizes))
    numbers = {setting: place for place, setting in enumerate(settings)}
    layouts: dict[tuple, int] = {}
    own, styles = shown.own_names(results), styles_of(methods, results)
    rival, described, blocks = shown.rival_among(results.candidates), [], []
    for method in methods:
        scopes = (board.scope for board in boards.values() if method in board.methods)
        places = sorted(frozenset().union(*scopes), key=lambda p: (numbers[p[0]], p[1]))
        cells = [method.cells[place] for place in places]
        layout = tuple(
            (numbers[setting], size, len(cell.values))
            for (setting, size), cell in zip(places, cells, strict=True)
        )
        # As one long row of seeds, so that a metric takes one call.
        arrays = (np.concatenate(part)[None] for part in zip(*cells, strict=True))
        blocks.append(Block(method.schema, (0,), *arrays))
        described.append(
            _method(method, shown)
            | {"layout": layouts.setdefault(layout, len(layouts)), "own": method.name in own}
            | {"rival": rival is not None and method.name == rival.name}
            | {"style": styles[method.name]._asdict()}
        )
    values = {
        metric.name: np.concatenate([metric.values(block)[0] for block in blocks])
        for metric in shown.metrics
        if not metric.summary
    }
    values = {name: each for name, each in values.items() if not np.isnan(each).all()}
    offered = [each.name for each in shown.metrics if each.summary or each.name in values]
    values["failed"] = np.concatenate([(block.errors != "").sum(axis=2)[0] for block in blocks])
    return {
        "settings": [_setting(each, settings) for each in settings],
        "layouts": list(layouts),
        "methods": described,
        "offered": offered,
        # Ranks turn on differences of 1e-9, so the track's own measure keeps every digit.
        "arrays": {n: _packed(each, 8 if n == offered[0] else 4) for n, each in values.items()},
        "boards": [_board(key, each, numbers, methods, shown) for key, each in boards.items()],
    }


def board_label(board: Board) -> str:
    sizes, datasets = len({size for _, size in board.scope}), len(board.sizes)
    counts = f"{datasets} dataset{'s' * (datasets > 1)}, {sizes} size{'s' * (sizes > 1)}"
    if board.suites[0] == OWN_DATASETS:
        return f"{OWN_DATASETS} ({counts})"
    return board.suites[0] + f" (partial: {counts})" * board.is_partial


def _board(
    key: str,
    board: Board,
    numbers: Mapping[DatasetKey, int],
    methods: list[MethodTrials],
    shown: Presentation,
) -> dict[str, Any]:
    suite = DEFINITIONS.get(board.suites[0].removesuffix(FRESH))
    levels = {each.name: levels_by_dataset(board, each) for each in shown.metrics if each.levels}
    scope = [
        {
            "setting": numbers[setting],
            "sizes": sizes,
            "levels": {
                name: {label: level for label, level in each[place].items() if math.isfinite(level)}
                for name, each in levels.items()
            },
        }
        for place, (setting, sizes) in enumerate(board.sizes.items())
    ]
    return {
        **{"key": key, "suite": board.suites[0], "label": board_label(board), "scope": scope},
        **{"coverage": board.coverage, "caveats": board.caveats, "partial": board.is_partial},
        "question": suite.question if suite and not shown.prefix else "",
        "description": suite.description if suite else "Datasets that are in none of the suites.",
        "methods": [methods.index(each) for each in board.methods],
        "failures": [[] if each.published else _failures(board, each) for each in board.methods],
    }


def _method(method: MethodTrials, shown: Presentation) -> dict[str, Any]:
    identity = method.identity
    return {
        **{"name": method.name, "published": method.published, "badges": shown.badges(method)},
        "description": identity.get("description") or "",
        "tuning": identity.get("tuning") or NOT_STATED,
        "parameters": ", ".join(f"{key}={each}" for key, each in identity["parameters"].items()),
        "versions": ", ".join(f"{key} {each}" for key, each in identity["versions"].items()),
    }


def _setting(setting: DatasetKey, settings: list[DatasetKey]) -> dict[str, Any]:
    namesakes = [each for each in settings if each.id == setting.id]
    version = f" ({1 + namesakes.index(setting)})" * (len(namesakes) > 1)
    return {
        **{"id": setting.id, "label": short_id(setting.id) + version},
        **{"horizon": setting.horizon, "checksum": setting.checksum},
        "description": describe_dataset(setting.id),
    }


def _failures(board: Board, method: MethodTrials) -> list[str]:
    counts = Counter(text for block in board.blocks(method) for text in block.errors.flat if text)
    return [text for text, _ in counts.most_common(_MESSAGES)]


def _packed(values: np.ndarray, size: int) -> dict[str, Any]:
    packed = zlib.compress(values.astype(f"<f{size}").tobytes(), level=1)
    return {"bytes": size, "packed": base64.b64encode(packed).decode()}


def _panel(panel: Panel) -> dict[str, Any]:
    lines = [
        {
            "method": {"name": line.name, "style": (line.style or style(place))._asdict()},
            "points": [
                {"x": float(x), "mean": float(y)}
                for x, y in zip(np.ravel(line.x), np.ravel(line.y), strict=True)
                if math.isfinite(y)
            ],
        }
        for place, line in enumerate(panel.lines)
    ]
    across = {"label": panel.x.label, "log": panel.x.log, "values": list(panel.x.ticks or ())}
    upward = {"label": panel.y.label, "include": [0]}
    return {"title": panel.title, "across": across, "upward": upward, "lines": lines}

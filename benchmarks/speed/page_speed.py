"""The page's size, and the CPU time to write it, with made-up trials of the published size.

    python benchmarks/speed/page_speed.py [FOLDER]

Half of the trials are random in every digit, so they compress about as badly as real ones.
"""

import sys
import tempfile
import time

import numpy as np

from simudice_bench.data.suites import DEFINITIONS, RANKED_SUITES
from simudice_bench.report.pages import prepare_pages, write_pages
from simudice_bench.results.catalogue import published_trials
from simudice_bench.results.folder import Folder
from simudice_bench.results.trials import DatasetKey, MethodTrials, Outcome
from simudice_bench.tracks.agents import AGENTS
from simudice_bench.tracks.estimators import ESTIMATES

AGENT_COUNT, ESTIMATOR_COUNT = 22, 12
IDENTITY = {"spec": None, "description": None, "tuning": None, "parameters": {}, "versions": {}}


def made_up(name, suites, rng):
    skill, cells, schema = rng.uniform(-15, 15), {}, AGENTS.schema
    for suite in suites:
        definition = DEFINITIONS[suite]
        for dataset_id in definition.datasets:
            dataset, level = DatasetKey(dataset_id, "0" * 64, 1, horizon=100), rng.normal(skill, 10)
            for place, size in enumerate(definition.sizes):
                raw = rng.normal(30 + level + 10 * place, 60, definition.seeds)
                score = raw.clip(0, 100).round(9)
                known = {"score": score, "expected_return": score / 7, "success_rate": score / 100}
                known |= {"improvement": score / 60 - 2 / 3, "behavior_score": 40 + 0 * score}
                if suite == "minigrid":
                    known["training_score"] = (raw + 20).clip(0, 100)
                metrics = [known.get(metric, score * np.nan) for metric in schema.metrics]
                errors = np.full((len(score), 1), "", object)
                cells[dataset, size] = Outcome(np.stack(metrics, axis=-1)[:, None], errors)
    return MethodTrials(name, schema, IDENTITY, {}, cells)


def made_up_estimator(name, rng):
    cells, schema = {}, ESTIMATES.schema
    for dataset_id in (each for suite in RANKED_SUITES for each in DEFINITIONS[suite].datasets):
        sizes, seeds = ESTIMATES.standard_grid(dataset_id)
        shape = seeds, len(schema.cases)
        for size in sizes:
            values = rng.random((*shape, len(schema.metrics))).round(6)
            values[..., schema.metrics.index("high")] += 1
            cells[DatasetKey(dataset_id, "0" * 64, 1), size] = Outcome(
                values, np.full(shape, "", object)
            )
    return MethodTrials(name, schema, IDENTITY, {}, cells)


def timed(label, folder):
    start = time.process_time()
    write_pages(folder)
    seconds = time.process_time() - start
    size = (folder.path / "index.html").stat().st_size
    print(f"{label}: {seconds:.2f} s, {size / 1e6:.2f} MB")


def main(path):
    folder, rng = Folder(path), np.random.default_rng(0)
    folder.claim()
    start = time.process_time()
    prepare_pages(AGENTS.schema)
    print(f"Loading the libraries and the published agents: {time.process_time() - start:.2f} s")
    published_trials(ESTIMATES.schema)
    for number in range(AGENT_COUNT):
        folder.write(made_up(f"agent-{number}", ["paper"], rng))
    timed("`paper` alone", folder)
    for number in range(AGENT_COUNT):
        folder.write(made_up(f"agent-{number}", RANKED_SUITES, rng))
    for number in range(ESTIMATOR_COUNT):
        folder.write(made_up_estimator(f"estimator-{number}", rng))
    timed("Every suite", folder)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(sys.argv[1] if sys.argv[1:] else scratch)

"""How honest `select` is, and how well it chooses. Returns are in points of the score's scale.

python benchmarks/quality/selection.py intervals SUITE SEEDS   its estimates against the truth
python benchmarks/quality/selection.py regret SUITE            from the published trials
python benchmarks/quality/selection.py safety                  the order of SAFEST
"""

import sys
from collections.abc import Iterator

import numpy as np
import pandas as pd

import simudice_bench as sb
from simudice_bench.data.sources import open_source
from simudice_bench.data.suites import DEFINITIONS
from simudice_bench.files import shipped
from simudice_bench.logs.candidates import make_candidates
from simudice_bench.logs.cross_fitting import MIN_EPISODES
from simudice_bench.tracks.agents import AGENTS, agent_registry


def samples(suite: str, seeds: int, sizes: tuple[int, ...]) -> Iterator[tuple]:
    for dataset_id in sb.SUITES[suite]:
        source = open_source(dataset_id)
        for seed in range(seeds):
            draw = source.draw(seed)
            for size in sizes:
                yield dataset_id.split("/")[1], draw, draw.data.sample(size, seed), seed


def intervals(suite: str, seeds: str) -> None:
    rows = []
    for family, draw, data, seed in samples(suite, int(seeds), DEFINITIONS[suite].sizes):
        choice, task = sb.select(data, seed=seed), draw.task
        truth = sb.evaluate(choice.policy, task).expected_return
        unit = (task.optimum - task.floor) / 100
        claim = choice.table.in_sample[choice.table.chosen].item()
        rows.append(
            {
                "family": family,
                "episodes": data.n_episodes,
                "covered": choice.low - 1e-6 * unit <= truth <= choice.high + 1e-6 * unit,
                "switch": choice.supports_switching,
                "wrong switch": choice.supports_switching and truth < draw.behavior_return,
                "width": (choice.high - choice.low) / unit,
                "error": abs(choice.expected_return - truth) / unit,
                "bias": (choice.expected_return - truth) / unit,
                "in-sample bias": (claim - truth) / unit,
            }
        )
    trials = pd.DataFrame(rows).assign(all=f"{len(rows)} trials")
    shares = dict.fromkeys(("covered", "switch", "wrong switch"), "mean")
    medians = dict.fromkeys(("width", "error", "bias", "in-sample bias"), "median")
    for key in ("episodes", "family", "all"):
        print(trials.groupby(key).agg(shares | medians).round(3).to_string(), end="\n\n")


def regret(suite: str) -> None:
    trials = sb.load_results(shipped("leaderboard")).trials
    trials = trials[trials.dataset.isin(sb.SUITES[suite])]
    scores = trials.pivot(index=["dataset", "seed", "episodes"], columns="agent", values="score")
    scores = scores[["select", *agent_registry().defaults]].dropna()
    own = scores.pop("select")
    cells = scores.groupby(["dataset", "episodes"]).transform("mean").to_numpy().argmax(axis=1)
    rivals = {
        "the best of each trial": scores.max(axis=1),
        "the best of each dataset and size": scores.to_numpy()[np.arange(len(scores)), cells],
        **{name: scores[name] for name in scores.mean().nlargest(3).index},
    }
    print(f"select scores {own.mean():.1f} on {len(own):,} trials. Its regret against")
    for name, rival in rivals.items():
        by_seed = (rival - own).groupby("seed").mean()
        print(f"  {name}: {by_seed.mean():.1f}, standard error {by_seed.sem():.1f}")


def safety() -> None:
    sizes = tuple(size for size in DEFINITIONS["tuning"].sizes if size < MIN_EPISODES)
    methods, rows = make_candidates([*agent_registry().defaults, "behavior"]), []
    for _, draw, data, seed in samples("tuning", 3, sizes):
        logged = draw.task.score(draw.behavior_return)
        fits = {
            m.name: m.new_instance(AGENTS.interface)(data.anonymous(), np.random.default_rng(seed))
            for m in methods
        }
        rows.append({k: max(0, logged - sb.evaluate(p, draw.task).score) for k, p in fits.items()})
    print("Mean shortfall below the behaviour:")
    print(pd.DataFrame(rows).mean().sort_values().round(1).to_string())


if __name__ == "__main__":
    {"intervals": intervals, "regret": regret, "safety": safety}[sys.argv[1]](*sys.argv[2:])

"""The standard datasets and the suites that they form."""

from typing import Any

SIZES = (5, 10, 20, 50, 100, 200, 500)  # episodes
SEEDS = 20
FRESH = "+fresh"  # ends the id of a standard dataset whose episodes each seed collects anew

_EPSILONS = ("eps10", "eps40", "eps70")
_KINDS: dict[str, dict[str, Any]] = {
    "eps10": {"epsilon": 0.1},
    "eps40": {"epsilon": 0.4},
    "eps70": {"epsilon": 0.7},
    "medium": {"epsilon": 0.1, "stop_at_score": 40},
    "random": {"epsilon": 1.0, "training_episodes": 0},
}
_GRIDS = {
    "paper": (("taxi", "frozenlake", "cliffwalking"), _EPSILONS),
    "stochastic": (
        ("taxi-rainy", "frozenlake-slippery", "frozenlake8x8-slippery", "cliffwalking-slippery"),
        _EPSILONS,
    ),
    "suboptimal": (("taxi", "taxi-rainy", "frozenlake-slippery"), ("medium", "random")),
}

SUITES: dict[str, tuple[str, ...]] = {
    suite: tuple(f"simudice/{env}/{kind}-v0" for env in envs for kind in kinds)
    for suite, (envs, kinds) in _GRIDS.items()
}
STANDARD_IDS = tuple(dataset_id for ids in SUITES.values() for dataset_id in ids)


def standard_recipe(dataset_id: str) -> tuple[str, dict[str, Any]]:
    """A standard dataset's environment name, and the options that `collect_dataset` takes."""
    _, env, name = dataset_id.split("/")
    return env, dict(_KINDS[name.removesuffix("-v0")])


def standard_grid(dataset_id: str) -> tuple[tuple[int, ...], int]:
    """The sizes and the number of seeds at which agents run on a dataset by default."""
    return SIZES, SEEDS

"""What is run, and what the papers claim of it. Each setting is from its authors' own grids."""

from typing import NamedTuple

from simudice_bench.data.draws import Source
from simudice_bench.studies.safe_improvement import methods
from simudice_bench.studies.safe_improvement.sources import RANDOM_MDPS, STRETCH, WET_CHICKEN

BASIC, RAMDP, R_MIN = "Basic RL", "RaMDP", "R-MIN"
PI_B, PI_LEQ_B, SOFT, LOWER = "SPIBB Πb", "SPIBB Π≤b", "Soft-SPIBB", "Lower Soft-SPIBB"
STATISTICS = {"mean": 1.0, "worst 10%": 0.1, "worst 1%": 0.01}  # the share of seeds averaged


class Experiment(NamedTuple):
    name: str  # of its figure's file
    title: str
    source: Source
    sizes: tuple[int, ...]  # episodes
    unit: tuple[str, int]  # what the paper counts, and how many of these an episode is
    settings: dict[str, str]  # by label: a function of `methods`, with its parameters

    @property
    def specs(self) -> dict[str, str]:
        return {label: f"{methods.__name__}:{call}" for label, call in self.settings.items()}


RANDOM = Experiment(
    "random_mdps",
    "Random MDPs",
    RANDOM_MDPS,
    (10, 20, 50, 100, 200, 500, 1_000, 2_000),
    ("Episodes", 1),
    {
        BASIC: "ramdp[kappa=0]",
        RAMDP: "ramdp[kappa=0.003,unseen=-0.9487]",  # the authors count unseen pairs 1e-5 times
        R_MIN: "r_min[n_wedge=3]",
        PI_B: "spibb[n_wedge=10,variant=pi_b]",
        PI_LEQ_B: "spibb[n_wedge=10,variant=pi_leq_b]",
        SOFT: "soft_spibb[epsilon=2,lower=False]",
        LOWER: "soft_spibb[epsilon=1,lower=True]",
    },
)
RIVER = Experiment(
    "wet_chicken",
    "Wet Chicken",
    WET_CHICKEN,
    (1, 2, 5, 10, 20, 50, 100, 200),
    ("Steps", STRETCH),
    {
        BASIC: "ramdp[kappa=0]",
        RAMDP: "ramdp[kappa=2]",
        R_MIN: "r_min[n_wedge=3]",
        PI_B: "spibb[n_wedge=7,variant=pi_b]",
        PI_LEQ_B: "spibb[n_wedge=7,variant=pi_leq_b]",
        SOFT: "soft_spibb[epsilon=1,lower=False]",
        LOWER: "soft_spibb[epsilon=0.5,lower=True]",
    },
)
EXPERIMENTS = (RANDOM, RIVER)


class Claim(NamedTuple):
    """That `method` is above each of `rivals`."""

    text: str
    experiment: Experiment
    statistic: str
    method: str
    rivals: tuple[str, ...]


# Scholl et al. give their random MDPs a second goal, so their claims are tested on the river alone.
_LAROCHE, _SCHOLL = "Laroche et al.: ", "Scholl et al.: "
_FAMILY = (PI_B, PI_LEQ_B, SOFT)
CLAIMS = (
    Claim(_LAROCHE + "SPIBB is safer", RANDOM, "worst 1%", PI_B, (BASIC, RAMDP)),
    Claim(_LAROCHE + "SPIBB is better on average too", RANDOM, "mean", PI_LEQ_B, (BASIC, RAMDP)),
    Claim(_LAROCHE + "Π≤b is the more efficient", RANDOM, "mean", PI_LEQ_B, (PI_B,)),
    Claim(_SCHOLL + "the lower form is the best SPIBB", RIVER, "mean", LOWER, _FAMILY),
    Claim(_SCHOLL + "the lower form is the safest SPIBB", RIVER, "worst 1%", LOWER, _FAMILY),
    Claim(_SCHOLL + "penalties gain more on average", RIVER, "mean", RAMDP, (LOWER,)),
    Claim(_SCHOLL + "penalties gain more on average", RIVER, "mean", R_MIN, (LOWER,)),
    Claim(_SCHOLL + "restrictions are safer", RIVER, "worst 1%", LOWER, (RAMDP, R_MIN)),
)

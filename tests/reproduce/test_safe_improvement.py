import re

import numpy as np
import pandas as pd
import pytest

from simudice_bench.mdp.policy import greedy_policy
from simudice_bench.methods.method import make_methods
from simudice_bench.studies.safe_improvement import summaries
from simudice_bench.studies.safe_improvement.experiments import EXPERIMENTS, RANDOM, RIVER
from simudice_bench.studies.safe_improvement.sources import optimal_q, value
from simudice_bench.studies.safe_improvement.track import SAFETY
from support import command

# What the authors' own code reaches from the same logs: 100 episodes and 2,000 steps of seed 0.
AUTHORS = {
    "Random MDPs": {
        "Basic RL": 0.561043,
        "RaMDP": 0.601704,
        "SPIBB Πb": 0.593983,
        "SPIBB Π≤b": 0.616816,
        "Soft-SPIBB": 0.594147,
    },
    "Wet Chicken": {
        "Basic RL": 34.650758,
        "RaMDP": 32.998064,
        "SPIBB Πb": 33.079728,
        "SPIBB Π≤b": 33.658012,
        "Soft-SPIBB": 30.946155,
        "Lower Soft-SPIBB": 34.56385,
    },
}


def levels(draw):
    """The values of the uniform policy, the behaviour and the optimal policy."""
    table = draw.task.table
    q = optimal_q(table)
    uniform = np.full(q.shape, 1 / q.shape[1])
    return value(table, uniform), draw.behavior_return, value(table, greedy_policy(q))


@pytest.mark.parametrize(("experiment", "episodes"), [(RANDOM, 100), (RIVER, 20)])
def test_each_method_reaches_what_its_authors_code_does(experiment, episodes):
    draw = experiment.source.draw(0)
    data = SAFETY.sample(draw.data, episodes, 0)
    for label, expected in AUTHORS[experiment.title].items():
        method = make_methods(experiment.specs[label], SAFETY.registry())[0].new_instance(
            SAFETY.interface
        )
        policy = method(data, draw.data.origin.behavior)
        assert value(draw.task.table, policy) == pytest.approx(expected, abs=1e-6), label


def test_wet_chicken_has_its_known_values_and_is_one_run():
    draw = RIVER.source.draw(0)
    assert levels(draw) == pytest.approx((20.660, 29.750, 43.080), abs=1e-3)
    assert (draw.data.states[1:] == draw.data.next_states[:-1]).all()


@pytest.mark.parametrize("seed", range(3))
def test_the_random_baseline_stops_just_below_its_ratio(seed):
    uniform, behavior, optimum = levels(RANDOM.source.draw(seed))
    assert 0.88 < (behavior - uniform) / (optimum - uniform) <= 0.9


def test_statistics_and_verdicts_of_made_up_trials():
    # Every method gains seed / 100, except that the lower form is 1 ahead and RaMDP 1 behind.
    lead = {"Lower Soft-SPIBB": 1, "RaMDP": -1}
    rows = [
        (each.title, method, size, seed, seed / 100 + lead.get(method, 0))
        for each in EXPERIMENTS
        for method in each.settings
        for size in each.sizes
        for seed in range(200)
    ]
    columns = ["experiment", "method", "size", "seed", "improvement"]
    found = summaries.estimates(pd.DataFrame(rows, columns=columns))
    curves = (
        summaries.curves_table(found).query("method == 'Basic RL'").groupby("statistic").mean(True)
    )
    assert curves.improvement.to_dict() == pytest.approx(
        {"mean": 0.995, "worst 10%": 0.095, "worst 1%": 0.005}
    )
    error = np.arange(200).std() / 100 / 200**0.5
    assert (curves.high - curves.low)["mean"] == pytest.approx(2 * 1.96 * error, rel=0.15)
    claims = summaries.claims_table(found)
    gaps = [
        lead.get(a, 0) - lead.get(b, 0) for a, b in zip(claims.method, claims.rival, strict=True)
    ]
    np.testing.assert_allclose(claims[["difference", "low", "high"]].T, [gaps] * 3, atol=1e-9)
    assert claims.verdict.tolist() == [["open", "holds", "reversed"][np.sign(g)] for g in gaps]


def test_the_command_writes_its_page_figures_and_tables(here):
    done = command("reproduce", "safe-improvement", "--seeds", 2, "--jobs", 1)
    assert (done.returncode, done.stderr) == (0, "")
    folder = here / "reproduction-safe-improvement"
    links = re.findall(r"\]\((.+?)\)", (folder / "safe-improvement.md").read_text("utf-8"))
    assert {"random_mdps.svg", "wet_chicken.svg", "claims.csv"} <= set(links)
    assert all((folder / link).stat().st_size for link in links)
    trials = pd.read_csv(folder / "trials.csv")
    assert len(trials) == 2 * 7 * 8 * 2
    gains = (trials.value - trials.behavior_value) / (trials.optimum - trials.behavior_value)
    np.testing.assert_allclose(trials.improvement, gains, atol=1e-5)
    first = trials.query("experiment == 'Wet Chicken' and size == 2000 and seed == 0")
    assert first.set_index("method").value["RaMDP"] == pytest.approx(32.998064, abs=1e-5)
    assert set(pd.read_csv(folder / "claims.csv").verdict) == {"open"}  # two seeds prove nothing


def test_an_unknown_study_is_refused(here):
    done = command("reproduce", "safe-improvment")
    assert done.returncode == 2
    assert "Did you mean 'safe-improvement'" in done.stderr
    assert not list(here.iterdir())

import numpy as np
import pytest

import simudice_bench as sb
from agent_support import draw_outcomes
from ope_support import logged
from simudice_agents.planning import QTable
from simudice_agents.simudice import SimuDICE, augmented
from support import episode


def ratios_of_each_iteration(data, **options):
    recorded = []

    class Recording(SimuDICE):
        def sampling_weights(self, confidence, ratios):
            recorded.append(ratios)
            return super().sampling_weights(confidence, ratios)

    Recording(**options).fit(data, np.random.default_rng(0))
    return recorded


def test_both_solvers_give_the_same_ratios():
    data = logged()[1]
    exact = ratios_of_each_iteration(data)[0]
    assert exact.max() > 0.1
    minimax = ratios_of_each_iteration(data, solver="minimax")[0]
    assert minimax == pytest.approx(exact, abs=1e-3)


def test_a_simulated_transition_counts_at_its_states_first_logged_step():
    episodes = [episode([0, 1, 2], [0, 0], [0, 0]), episode([1, 0], [0], [0])]
    data = sb.Dataset.from_episodes(episodes, 3, 1)
    model = sb.empirical_model(data)
    assert model.next_states.tolist() == [1, 2, 0]
    joined, frequencies = augmented(data, model, np.array([2, 6, 0]), 0.5)
    assert joined.probabilities.tolist() == [1, 7 / 8, 1 / 8]
    assert frequencies == pytest.approx(np.array([1 + 2, 1.5 + 6 * 0.5, 0]) / 7.5)


def test_the_tally_is_of_the_draws_that_planning_makes():
    model = sb.empirical_model(logged()[1])
    drawn, tables = np.zeros_like(model.outcome_counts), [QTable(8, 3, 0.1, 0.9) for _ in range(2)]
    tables[0].plan(model, model.counts, 1_000, np.random.default_rng(0), drawn)
    tables[1].plan(model, model.counts, 1_000, np.random.default_rng(0))
    outcomes = draw_outcomes(model, model.counts, 1_000, np.random.default_rng(0))
    assert drawn.tolist() == np.bincount(outcomes, minlength=len(drawn)).tolist()
    assert (tables[0].values == tables[1].values).all()


def test_augmentation_lowers_the_ratio_of_the_pair_that_planning_favoured():
    data, options = logged()[1], {"solver": "minimax", "formula": 3}
    plain = ratios_of_each_iteration(data, **options)
    joined = ratios_of_each_iteration(data, **options, augment=True)
    favoured = plain[0].argmax()
    assert (joined[0] == plain[0]).all()
    assert joined[1][favoured] < plain[1][favoured] / 10


def test_simudice_with_augmentation_solves_the_lake():
    agent = sb.make_agent("simudice[solver=minimax,augment=true]")
    data = sb.load_dataset("simudice/frozenlake/eps40-v0").sample(50)
    assert sb.evaluate(agent.fit(data, np.random.default_rng(0)), "frozenlake").score == 100


@pytest.mark.parametrize(
    ("options", "message"),
    [({"augment": True}, "solver=minimax"), ({"solver": "minmax"}, "Did you mean 'minimax'")],
)
def test_bad_solver_settings_are_refused(options, message):
    with pytest.raises(sb.BenchError, match=message):
        SimuDICE(**options)

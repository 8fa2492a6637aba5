import numpy as np
import pytest

import simudice_bench as sb
from simudice_bench.harness.options import Options
from simudice_bench.studies.thesis.experiments import FIGURES, PUBLISHED, SIZES, SWEEP, plan
from simudice_bench.studies.thesis.published import published_curves, published_errors
from simudice_bench.studies.thesis.reproduction import THESIS_STUDY, parts
from simudice_bench.studies.thesis.variants import THESIS_SETTINGS, dyna_q, simudice


def run_trials(cells, seeds, jobs):
    return THESIS_STUDY.run(parts(seeds, cells), Options(jobs=jobs))


@pytest.fixture(scope="module")
def authors_trials():
    return run_trials(plan((PUBLISHED,), ()), seeds=6, jobs=1)


def test_each_taxi_curve_matches_the_published_one(authors_trials):
    errors = published_errors(authors_trials)
    limits = np.where(errors["agent"] == "q-learning", 0.5, 0.25)
    assert len(errors) == 10
    assert (errors["mean_absolute_error"] <= limits).all(), errors


def test_each_seed_has_its_own_episodes_and_sizes_are_nested(authors_trials):
    coverage = authors_trials.pivot_table("coverage", ["epsilon", "seed"], "episodes")
    assert not coverage.duplicated().any()
    assert (np.diff(coverage) > 0).all()
    data = sb.collect_dataset("taxi", epsilon=0.1, episodes=25, seed=1_003)
    pairs = set(zip(data.states, data.actions, strict=True))
    assert coverage.loc[(0.1, 3), 25] == pytest.approx(len(pairs) / 3000)


def test_trials_depend_neither_on_jobs_nor_on_the_other_agents(authors_trials):
    agent = dyna_q("all")
    alone = run_trials({("taxi", 0.1): [agent]}, seeds=2, jobs=2)
    among = authors_trials.query("agent == @agent and epsilon == 0.1 and seed < 2")
    assert alone.equals(among.reset_index(drop=True))


def test_the_published_curves_are_whole_and_carry_the_authors_settings():
    curves = published_curves().set_index(["agent", "epsilon", "episodes"])["published"]
    assert len(curves) == 5 * 2 * len(SIZES)
    assert set(curves.index.get_level_values("episodes")) == set(SIZES)
    assert curves["simudice[iterations=1,lam=1000,planning_steps=10]", 0.1, 75] == -2.970
    assert curves["dyna-q[sampling=all]", 0.7, 275] == -0.482


def test_the_agents_defaults_are_the_settings_that_variants_leave_out():
    agent = sb.make_agent("simudice")
    assert {name: getattr(agent, name) for name in THESIS_SETTINGS} == THESIS_SETTINGS
    assert sb.make_agent("dyna-q").planning_steps == THESIS_SETTINGS["planning_steps"]


def test_each_label_states_its_agents_planning_steps():
    rows = [row for figure in FIGURES for row in figure.rows]
    for label, each in (curve for row in rows for curve in row.curves.items()):
        if label.endswith(" steps"):
            assert sb.make_agent(each).planning_steps == int(label.split()[-2])
            assert label.startswith("Dyna-Q") == each.startswith("dyna-q")


def test_the_dice_term_has_one_part_in_101_and_the_control_spreads_it_evenly():
    confidence, ratios = np.array([0.5, 0.3, 0.2]), np.array([1.0, 40.0, 3.0])
    steered = sb.make_agent(simudice()).sampling_weights(confidence, ratios)
    flat = sb.make_agent(SWEEP["flat"][100]).sampling_weights(confidence, ratios)
    assert steered == pytest.approx([0.5, 0.31, 0.2])
    assert flat == pytest.approx(confidence + 0.01 / 3)


def test_the_control_plans_evenly_at_a_small_lambda_where_simudice_collapses():
    agents = [SWEEP["flat"][0.1], SWEEP["raw"][0.1]]
    trials = run_trials({("taxi", 0.7): agents}, seeds=1, jobs=1)
    flat, raw = trials.query("episodes == 500")["score"]
    assert flat > 95 and raw < 50

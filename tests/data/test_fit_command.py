"""`simudice-bench fit`"""

import csv
from pathlib import Path

import numpy as np
import pytest

import simudice_bench as sb
from simudice_bench.data.policy_file import policy_table
from support import episode

OPTIONS = "--state Stage --action Offer --reward Revenue --episode Customer"
FIT = f"fit visits.csv {OPTIONS} --agent value-iteration --agent behavior"


@pytest.fixture
def visits(command):
    """Each stage has its own best offer, and "rare" is seen three times."""
    best = {"NA": "=mail", "007": "call"}
    rows = [(stage, offer) for stage in best for offer in best.values()] * 50
    rows += [("rare", "call")] * 3
    lines = [f"c{i},{s},EU,{a},{5 * (best.get(s) == a)},yes" for i, (s, a) in enumerate(rows)]
    Path("visits.csv").write_text("\n".join(["Customer,Stage,Area,Offer,Revenue,Done", *lines]))


def written():
    with Path("policy.csv").open(encoding="utf-8") as file:
        return list(csv.reader(file))


def test_from_a_log_to_a_policy_in_its_labels(command, visits):
    said = command(f"{FIT} --out policy.csv").out
    assert "203 episodes, 203 steps, 3 states, 2 actions" in said
    assert "value-iteration (chosen)" in said
    assert "logged return 2.46" in said
    assert "The data supports switching" in said
    assert "too thin to trust in 1 of its 3 rows, where 1% of the logged steps" in said
    assert written() == [
        ["Stage", "Offer", "probability", "visits", "tries", "thin", "p(=mail)", "p(call)"],
        ["007", "call", "1", "100", "50", "False", "0", "1"],
        ["NA", "'=mail", "1", "100", "50", "False", "1", "0"],
        ["rare", "call", "1", "3", "3", "True", "0", "1"],
    ]


def test_a_state_keeps_its_columns(command, visits):
    command(f"{FIT} --state Area --out policy.csv")
    assert [row[:3] for row in written()[:2]] == [["Stage", "Area", "Offer"], ["007", "EU", "call"]]


def test_a_stored_log_keeps_its_labels(command, visits):
    command(f"datasets import visits.csv me/visits-v0 {OPTIONS}")
    command("fit me/visits-v0 --agent value-iteration --out policy.csv")
    assert [row[:2] for row in written()[:2]] == [["state", "action"], ["007", "call"]]


def test_the_array_can_be_scored(command):
    command("fit simudice/frozenlake/eps40-v0 --agent value-iteration --out policy.npy")
    assert "score 100" in command("evaluate policy.npy --env frozenlake").out


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (f"{FIT} --out visits.csv --overwrite", "replace the log itself"),
        (f"{FIT} --out taken.csv", "already exists"),
        (f"{FIT} --out policy.json", "Choose from: .csv, .npy"),
        (f"{FIT} --agent cqll", "cql"),
        ("fit visit.csv", "Did you mean 'visits.csv'"),
        ("fit visits.csv", "'Customer', 'Stage', 'Area', 'Offer', 'Revenue', 'Done'"),
        ("fit me/none-v0", "No dataset"),
        ("fit simudice/taxi/eps40-v0 --state Stage", "a dataset, not a file"),
        ("evaluate taken.csv --env taxi", "--out policy.npy"),
    ],
)
def test_bad_input_loses_nothing(command, visits, line, cause):
    Path("taken.csv").write_text("precious")
    assert cause in command(line, status=2).err
    assert Path("taken.csv").read_text() == "precious"
    assert Path("visits.csv").read_text().startswith("Customer")


def test_a_policy_that_changes_with_time_has_a_row_for_each_step():
    data = sb.Dataset.from_episodes([episode([0, 1, 0], [0, 1], [0, 1])], 2, 2, horizon=2)
    table = policy_table(np.eye(2)[[[0, 1], [1, 1]]], data)
    rows = table[["step", "state", "action", "tries"]].to_numpy().tolist()
    assert rows == [[0, 0, 0, 1], [0, 1, 1, 1], [1, 0, 1, 0], [1, 1, 1, 1]]

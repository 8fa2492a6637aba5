"""Make `table.npz` from the arrays of the package icu-sepsis 2.0.1, which is never imported.

pip install --no-deps --target FOLDER icu-sepsis==2.0.1
python datasets/sepsis/build.py FOLDER
"""

import sys
from pathlib import Path

import numpy as np

from simudice_bench.envs.sepsis import DEATH, HORIZON, expand
from simudice_bench.mdp.dynamic_programming import optimal_values


def main(package: Path) -> None:
    assets = package / "icu_sepsis/envs/assets"
    original = dict(np.load(assets / "dynamics.npz"))
    dense = original["tx_mat"]
    admissible = np.zeros(dense.shape[:2], dtype=bool)
    lines = (assets / "admissible_actions.txt").read_text().splitlines()[1:]
    for state, line in enumerate(lines[:DEATH]):
        admissible[state, list(map(int, line.split()))] = True
    rows = dense[admissible]
    arrays = {
        "admissible": admissible,
        "lengths": np.count_nonzero(rows, axis=1).astype(np.uint16),
        "next_states": rows.nonzero()[1].astype(np.uint16),
        "probabilities": rows[rows > 0],
        "start": original["d_0"],
        "clinicians": original["expert_policy"],
        "features": original["state_cluster_centers"],
    }
    table = expand(arrays)
    rebuilt = np.zeros_like(dense)
    rebuilt.reshape(-1, len(dense))[table.pairs, table.next_states] = table.probabilities
    np.testing.assert_allclose(rebuilt[:DEATH], dense[:DEATH], rtol=0, atol=1e-15)
    living = table.pairs < DEATH * table.n_actions
    rewards = original["r_mat"].reshape(-1, len(dense))[table.pairs, table.next_states]
    np.testing.assert_array_equal(table.rewards[living], rewards[living])
    # Stored, so that no tie between actions is ever broken differently.
    values = np.where(admissible, optimal_values(table, HORIZON), -1.0)
    arrays["optimal"] = values.argmax(axis=1).astype(np.uint8)
    np.savez_compressed(Path(__file__).with_name("table.npz"), **arrays)


if __name__ == "__main__":
    main(Path(sys.argv[1]))

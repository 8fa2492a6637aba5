"""What states that the data never visits cost each agent, in writes of one policy table.

Run: python benchmarks/speed/unvisited_states.py [AGENT ...]
"""

import sys
from functools import partial

import numpy as np
from ope_speed import spread, taxi
from timing import fit, header, median_times, row, shown

from simudice_bench.tracks.agents import agent_registry


def main() -> None:
    data = taxi()[0].anonymous()
    for n_states in (200_000, 1_600_000):
        moved = spread(n_states)[0]
        table = partial(np.full, (n_states, data.n_actions), 1 / data.n_actions)
        header("Agent", "500 states", f"{n_states:,} states", "One write", "Added, in writes")
        for name in sys.argv[1:] or agent_registry().defaults:
            fits = partial(fit, name, data), partial(fit, name, moved)
            compact, wide, write = times = median_times(*fits, table)
            row(name, *map(shown, times), f"{(wide - compact) / write:.1f}")


if __name__ == "__main__":
    main()

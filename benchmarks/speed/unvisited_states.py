"""What states that the data never visits cost each agent, in writes of one policy table.

Run: python benchmarks/speed/unvisited_states.py [AGENT ...]
"""

import dataclasses
import sys
from functools import partial

import numpy as np
from timing import fit, header, median_times, row, shown

import simudice_bench as sb
from simudice_bench.tracks.agents import agent_registry


def main() -> None:
    data = sb.load_dataset("simudice/taxi/eps40-v0").sample(500).anonymous()
    for n_states in (200_000, 1_600_000):
        gap = n_states // data.n_states
        moved = {"states": data.states * gap, "next_states": data.next_states * gap}
        spread = dataclasses.replace(data, **moved, n_states=n_states)
        table = partial(np.full, (n_states, data.n_actions), 1 / data.n_actions)
        header("Agent", "500 states", f"{n_states:,} states", "One write", "Added, in writes")
        for name in sys.argv[1:] or agent_registry().defaults:
            fits = partial(fit, name, data), partial(fit, name, spread)
            compact, wide, write = times = median_times(*fits, table)
            row(name, *map(shown, times), f"{(wide - compact) / write:.1f}")


if __name__ == "__main__":
    main()

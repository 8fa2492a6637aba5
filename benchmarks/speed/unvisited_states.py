"""What states that the data never visits cost each agent, in writes of one policy table.

Run: python benchmarks/speed/unvisited_states.py [AGENT ...]
"""

import dataclasses
import sys
from functools import partial

import numpy as np
from timing import best_time, header, row, shown

import simudice_bench as sb
from simudice_bench.tracks.agents import agent_registry


def fit(name: str, data: sb.Dataset) -> np.ndarray:
    return sb.make_agent(name).fit(data, np.random.default_rng(0))


def main() -> None:
    data = sb.load_dataset("simudice/taxi/eps40-v0").sample(500).anonymous()
    for n_states in (200_000, 1_600_000):
        gap = n_states // data.n_states
        moved = {"states": data.states * gap, "next_states": data.next_states * gap}
        spread = dataclasses.replace(data, **moved, n_states=n_states)
        write = best_time(partial(np.full, (n_states, data.n_actions), 1 / data.n_actions))
        print(f"\n{n_states:,} states: writing one table takes {shown(write)}.")
        header("Agent", "500 states", "Spread", "Added, in writes", "Whole fit, in writes")
        for name in sys.argv[1:] or agent_registry().defaults:
            compact, wide = (best_time(partial(fit, name, each)) for each in (data, spread))
            ratios = (wide - compact) / write, wide / write
            row(name, shown(compact), shown(wide), *(f"{each:.1f}" for each in ratios))


if __name__ == "__main__":
    main()

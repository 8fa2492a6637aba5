"""CPU time of `sb.select` with its default candidates, on logs of two shapes and two sizes."""

import time

import numpy as np
import pandas as pd

import simudice_bench as sb


def independent_transitions(n_rows: int) -> sb.Dataset:
    """Many states, each seen about twenty times, and no episodes."""
    rng, n_states = np.random.default_rng(0), n_rows // 20
    states, actions = rng.integers(n_states, size=n_rows), rng.integers(4, size=n_rows)
    next_states = (states + actions + rng.integers(-3, 2, size=n_rows)) % n_states
    rewards = rng.normal(states % 7 == actions)
    frame = pd.DataFrame({"s": states, "a": actions, "r": rewards, "sp": next_states})
    return sb.Dataset.from_frame(frame)


if __name__ == "__main__":
    sepsis = sb.load_dataset("simudice/sepsis/clinicians-v0")
    sb.select(sepsis.sample(50))  # loads the kernels
    logs = [sepsis.sample(11_000), sepsis, *map(independent_transitions, (10_000, 100_000))]
    for data in logs:
        start = time.process_time()
        sb.select(data)
        print(f"{time.process_time() - start:5.1f} s  {data}", flush=True)

"""CPU time and peak memory of reading a log file, each size in a process of its own.

python benchmarks/speed/import_speed.py FOLDER [ROWS]...
The files are made in FOLDER, once: ten million rows take 0.5 GB as CSV.
"""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import csv, parquet

READ = """
import sys, time
import simudice_bench as sb
data = sb.Dataset.from_file(sys.argv[1])
peak = int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0]) / 2**20
print(f"{sys.argv[1]}: {time.process_time():.1f} s, {peak:.2f} GiB, {data}")
"""


def shuffled_log(n_rows: int) -> pa.Table:
    """The hard case: text labels and ids, no reward twice, and the rows in any order."""
    rng = np.random.default_rng(0)
    episodes, steps = np.divmod(rng.permutation(n_rows), 10)

    def labels(prefix: str, size: int, numbers: np.ndarray) -> pa.Array:
        return pa.array([f"{prefix}{number}" for number in range(size)]).take(numbers)

    return pa.table(
        {
            "episode": labels("c", n_rows // 10, episodes),
            "step": steps,
            "state": labels("stage ", 5_000, rng.integers(5_000, size=n_rows)),
            "action": labels("offer ", 10, rng.integers(10, size=n_rows)),
            "reward": rng.random(n_rows),
            "terminated": steps == 9,
        }
    )


def plain_log(n_rows: int) -> pa.Table:
    """The usual case: integers, and the episodes one after another."""
    rng, (episodes, steps) = np.random.default_rng(0), np.divmod(np.arange(n_rows), 10)
    drawn = {"state": 5_000, "action": 10, "reward": 100}
    columns = {name: rng.integers(size, size=n_rows) for name, size in drawn.items()}
    return pa.table({"episode": episodes, "step": steps, **columns, "terminated": steps == 9})


CASES = (
    ("plain.csv", plain_log, csv.write_csv),
    ("shuffled.csv", shuffled_log, csv.write_csv),
    ("shuffled.parquet", shuffled_log, parquet.write_table),
)

if __name__ == "__main__":
    for n_rows in map(int, sys.argv[2:] or (1_000_000, 10_000_000)):
        for name, make, write in CASES:
            path = Path(sys.argv[1], f"{n_rows}-{name}")
            if not path.exists():
                write(make(n_rows), path)
            subprocess.run([sys.executable, "-c", READ, path], check=True)

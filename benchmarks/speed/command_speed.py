"""Whole commands, from start to exit, on a usual input and on one ten times as large.

Each runs once on the usual input first, so that its kernels are compiled.
"""

import numpy as np
from timing import TAXI, TRIVIAL, header, row, scratch, shown, time_command, time_python

# The usual size, and commands in which {} stands for it. Each may use what those before it made.
SIZED = {
    (20, "seeds"): [
        "run --agent simudice --seeds {} --out run{}",
        "compare simudice dyna-q --out run{}",
        "figure curves curves.pdf --out run{}",
        "report --out run{}",
    ],
    (1_000, "Taxi episodes"): [
        "datasets generate me/taxi{}-v0 --env taxi --epsilon 0.4 --episodes {} --overwrite",
        "datasets export me/taxi{}-v0 taxi{}.csv --overwrite",
        "datasets import taxi{}.csv me/log{}-v0 --overwrite",
        "fit taxi{}.csv",
    ],
}
UNSIZED = [
    "--help",
    f"agents check {TRIVIAL}",
    "evaluate policy.npy --env taxi",
    f"explain simudice --dataset {TAXI} --episodes 50 --plot regret.svg",
    "explain simudice --dataset simudice/sepsis/clinicians-v0 --episodes 1000",
]


def cells(usage):
    return shown(usage.wall), f"{usage.megabytes:.0f} MB"


def main():
    np.save("policy.npy", np.full((500, 6), 1 / 6))
    header("Command", "Usual input", "Time", "Memory", "Time at 10x", "Memory at 10x")
    for (size, unit), commands in SIZED.items():
        for command in commands:
            _, usual, large = (
                time_command(*command.replace("{}", str(each)).split())
                for each in (size, size, 10 * size)
            )
            name = " ".join(command.split()[: 1 + command.startswith("datasets")])
            row(f"`{name}`", f"{size:,} {unit}", *cells(usual), *cells(large))
    header("Command", "Time", "Memory")
    importing = min(time_python("-c", "import simudice_bench") for _ in range(3))
    row("`import simudice_bench`", *cells(importing))
    for command in UNSIZED:
        row(f"`{command}`", *cells(min(time_command(*command.split()) for _ in range(2))))


if __name__ == "__main__":
    with scratch():
        main()

"""Search each baseline's `search_space` on the tuning suite, and store the tables.

Run: python benchmarks/quality/searches.py [AGENT ...]
Then make each winner the agent's defaults; tests/agents/test_defaults.py checks that they are.
"""

import sys
from pathlib import Path

import simudice_bench as sb
from simudice_bench.tracks.agents import agent_registry

FOLDER = Path(__file__).parents[2] / "leaderboard" / "tuning"


def main() -> None:
    tabular = agent_registry().defaults
    searched = [name for name in tabular if hasattr(sb.make_agent(name), "search_space")]
    FOLDER.mkdir(exist_ok=True)
    for name in sys.argv[1:] or searched:
        search = sb.tune(name, jobs=1)
        (FOLDER / f"{name}.csv").write_bytes(search.csv().encode())
        print(search, flush=True)


if __name__ == "__main__":
    main()

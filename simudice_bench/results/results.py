"""A run's trials, set among the published ones."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache, cached_property
from itertools import product
from typing import TYPE_CHECKING

from simudice_bench.data.suites import SUITES
from simudice_bench.errors import BenchError, check_choice, suggestion
from simudice_bench.files import shipped
from simudice_bench.results.boards import OWN_DATASETS, Board, Scope, scope_of, suite_of, within
from simudice_bench.results.comparison import Comparison
from simudice_bench.results.folder import Folder
from simudice_bench.results.standings import Standings
from simudice_bench.results.trials import COLUMNS, AgentTrials, agree

if TYPE_CHECKING:
    import pandas as pd


def load_results(path: str | os.PathLike) -> "Results":
    """The trials stored in a results folder."""
    agents = Folder(path).read_agents()
    if not agents:
        raise BenchError(
            f"{path} holds no finished trials. Make them with `simudice-bench run --out {path}`, "
            "adding --resume if a run was cut short."
        )
    return Results(agents)


@cache
def published_agents() -> list[AgentTrials]:
    agents = Folder(shipped("leaderboard")).read_agents()
    return [replace(agent, published=True) for agent in agents]


class Results:
    def __init__(self, agents: Sequence[AgentTrials], beside: Sequence[AgentTrials] = ()) -> None:
        """`beside` are the other agents in the same folder, which rank with these."""
        self.agents = list(agents)
        self._stored = [*agents, *beside]

    def __repr__(self) -> str:
        return f"<Results of {', '.join(agent.name for agent in self.agents)}>"

    @cached_property
    def trials(self) -> "pd.DataFrame":
        """One row for each trial of this run. `error` is empty unless the trial failed."""
        import pandas as pd

        return pd.DataFrame([row for agent in self.agents for row in agent.rows()], columns=COLUMNS)

    @property
    def failures(self) -> dict[str, int]:
        """The number of failed trials of each agent that has any."""
        counts = {a.name: sum(int(b.failed.sum()) for b in a.blocks.values()) for a in self.agents}
        return {name: count for name, count in counts.items() if count}

    def standings(
        self,
        suite: str | None = None,
        datasets: Iterable[str] | None = None,
        published: bool = True,
    ) -> "pd.DataFrame":
        """Best first, on the datasets and sizes that all of these agents share.

        Published agents that cover them are ranked too. `.attrs["coverage"]` says what is covered.
        """
        import pandas as pd

        scope = self._shared_scope(self.agents, suite, datasets)
        board = Board.over(scope, self.candidates if published else self._stored)
        frame = pd.DataFrame(Standings(board).rows).set_index("agent")
        frame.attrs["coverage"] = board.coverage
        return frame

    def compare(
        self,
        first: str,
        second: str,
        suite: str | None = None,
        datasets: Iterable[str] | None = None,
    ) -> Comparison:
        """`first` minus `second`, paired on the datasets, sizes and seeds that both have."""
        # A built-in agent may be here twice, run on a part and published whole.
        names = self.find(first).name, self.find(second).name
        versions = [[agent for agent in self.candidates if agent.name == name] for name in names]
        pair = list(max(product(*versions), key=_paired_trials))
        scope = self._shared_scope(pair, suite, datasets, each_needed=True)
        if all(agent.published for agent in pair) and not (suite or datasets):
            scope = scope & frozenset().union(*map(scope_of, self.agents)) or scope
        return Comparison(Board(scope, pair), *pair)

    def find(self, name: str) -> AgentTrials:
        """By name, by spec, or by the `Name` of `file.py:Name` if only one agent has it."""
        if not isinstance(name, str):
            raise BenchError(f"Give an agent's name, not {name!r}.")
        agents = {agent.name: agent for agent in reversed(self.candidates)}
        if name in agents:
            return agents[name]
        spec = name.replace("\\", "/").replace(", ", ",")
        matches = [
            agent
            for known, agent in agents.items()
            if spec in (agent.identity["spec"], known, known.partition(":")[2])
            or spec.endswith(f"/{known}")
        ]
        if len(matches) == 1:
            return matches[0]
        raise BenchError(
            f"{'Several agents match' if matches else 'No agent is called'} {name!r}."
            f"{suggestion(name, agents)} Choose from: {', '.join(sorted(agents))}."
        )

    @cached_property
    def candidates(self) -> list[AgentTrials]:
        """These agents, then the published ones; one that merely shares a name is told apart."""
        namesakes = {agent.name: agent for agent in self._stored}
        return self._stored + [
            replace(agent, name=f"{agent.name} (published)")
            if agent.name in namesakes and not _is_same_agent(agent, namesakes[agent.name])
            else agent
            for agent in published_agents()
        ]

    def boards(self) -> list[Board]:
        """Suite by suite, each distinct ranking that these agents are part of, widest first."""
        boards = []
        for suite in (*SUITES, OWN_DATASETS):
            covered = {
                frozenset(cell for cell in scope_of(agent) if suite_of(cell[0]) == suite)
                for agent in self.agents
            } - {frozenset()}
            others = {scope_of(agent) for agent in self.candidates}
            scopes = covered | {scope & other for scope in covered for other in others}
            chosen: list[Board] = []
            for scope in sorted(filter(None, scopes), key=lambda s: (-len(s), sorted(s))):
                board = Board.over(scope, self.candidates)
                names = {agent.name for agent in board.agents}
                # A narrower board earns its place by bringing more agents together.
                if not any(
                    scope < wider.scope and names <= {agent.name for agent in wider.agents}
                    for wider in chosen
                ):
                    chosen.append(board)
            boards += chosen
        return boards

    def _shared_scope(
        self,
        agents: list[AgentTrials],
        suite: str | None,
        datasets: Iterable[str] | None,
        each_needed: bool = False,
    ) -> Scope:
        scopes = [scope_of(agent) for agent in agents]
        if suite is not None:
            check_choice("suite", suite, SUITES)
            scopes = [within(scope, SUITES[suite]) for scope in scopes]
        if datasets is not None:
            ids = [datasets] if isinstance(datasets, str) else list(datasets)
            known = sorted({setting.id for agent in agents for setting in agent.blocks})
            for dataset_id in ids:
                check_choice("dataset", dataset_id, known)
            scopes = [within(scope, ids) for scope in scopes]
        scopes = scopes if each_needed else [scope for scope in scopes if scope]
        if not scopes:
            raise BenchError("No agent here has trials on those datasets. Run them first.")
        if shared := frozenset.intersection(*scopes):
            return shared
        raise BenchError(
            f"{', '.join(agent.name for agent in agents)} have no trials on the same data (by "
            "checksum), protocol and size, so they cannot be ranked together. Choose a suite or "
            "datasets that they share, or run them on the same ones."
        )


def _paired_trials(pair: tuple[AgentTrials, ...]) -> int:
    shared = frozenset.intersection(*map(scope_of, pair))
    return sum(min(agent.blocks[setting].seeds for agent in pair) for setting, _ in shared)


def _is_same_agent(one: AgentTrials, other: AgentTrials) -> bool:
    """The same spec, and the same results where both have one: a built-in may have been edited."""
    for setting in one.blocks.keys() & other.blocks.keys():
        blocks = one.blocks[setting], other.blocks[setting]
        sizes = tuple(size for size in blocks[0].sizes if size in blocks[1].sizes)
        seeds = min(block.seeds for block in blocks)
        if not agree(*(block.only(sizes).values[:, :seeds] for block in blocks)):
            return False
    return one.identity["spec"] == other.identity["spec"]

"""Boards: sets of agents that ran on the same datasets and sizes, and so can be ranked."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from simudice_bench.data.suites import SUITES
from simudice_bench.results.trials import SIZES, AgentTrials, Block, Setting

Scope = frozenset[tuple[Setting, int]]  # datasets, each with sizes
OWN_DATASETS = "own datasets"


def scope_of(agent: AgentTrials) -> Scope:
    blocks = agent.blocks.items()
    return frozenset((setting, size) for setting, block in blocks for size in block.sizes)


def suite_of(setting: Setting) -> str:
    return next((suite for suite, ids in SUITES.items() if setting.id in ids), OWN_DATASETS)


def within(scope: Scope, ids: Iterable[str]) -> Scope:
    wanted = set(ids)
    return frozenset(cell for cell in scope if cell[0].id in wanted)


@dataclass(frozen=True, eq=False)
class Board:
    scope: Scope
    agents: list[AgentTrials]
    whole: "Board | None" = None  # the board that this is one dataset of

    @classmethod
    def over(cls, scope: Scope, candidates: Iterable[AgentTrials]) -> "Board":
        """Of the candidates that cover all of `scope`; the first, where several share a name."""
        agents: dict[str, AgentTrials] = {}
        for agent in candidates:
            if agent.name not in agents and scope <= scope_of(agent):
                agents[agent.name] = agent
        return cls(scope, list(agents.values()))

    @cached_property
    def sizes(self) -> dict[Setting, tuple[int, ...]]:
        """Each dataset's sizes, with the datasets in their suites' order."""
        standard = [dataset_id for ids in SUITES.values() for dataset_id in ids]
        places = {dataset_id: place for place, dataset_id in enumerate(standard)}
        sizes: dict[Setting, tuple[int, ...]] = {}
        for setting, size in sorted(
            self.scope, key=lambda c: (places.get(c[0].id, len(places)), c)
        ):
            sizes[setting] = (*sizes.get(setting, ()), size)
        return sizes

    @cached_property
    def common_sizes(self) -> tuple[int, ...]:
        counts = Counter(size for _, size in self.scope)
        return tuple(sorted(size for size, count in counts.items() if count == len(self.sizes)))

    def only(self, setting: Setting) -> "Board":
        return Board(frozenset((setting, size) for size in self.sizes[setting]), self.agents, self)

    def blocks(self, agent: AgentTrials) -> list[Block]:
        return [agent.blocks[setting].only(sizes) for setting, sizes in self.sizes.items()]

    @cached_property
    def suites(self) -> list[str]:
        return list(dict.fromkeys(map(suite_of, self.sizes)))

    @cached_property
    def is_partial(self) -> bool:
        """Whether it has standard datasets, but not whole suites at the standard sizes."""
        if self.whole:
            return self.whole.is_partial
        cells = {(setting.id, size) for setting, size in self.scope}
        ids = [each for suite in self.suites for each in SUITES.get(suite, ())]
        standard = {cell for cell in cells if cell[0] in ids}
        return standard != {(each, size) for each in ids for size in SIZES}

    @cached_property
    def coverage(self) -> str:
        """A sentence on what the figures cover."""
        settings = list(self.sizes)
        if len(settings) == 1:
            what = settings[0].id
        else:
            parts = []
            for suite in self.suites:
                count = sum(suite_of(setting) == suite for setting in settings)
                if suite == OWN_DATASETS:
                    parts.append(f"{count} of your own datasets")
                else:
                    share = "all" if count == len(SUITES[suite]) else f"{count} of the"
                    parts.append(f"{share} {len(SUITES[suite])} datasets of the {suite} suite")
            what = " and ".join(parts)
        sizes = ", ".join(map(str, sorted({size for _, size in self.scope})))
        ragged = len(self.scope) > len(settings) * len(self.common_sizes)
        text = f"{what}, at {sizes} episodes{' (not every size on each dataset)' * ragged}."
        return f"A partial comparison, on only {text}" if self.is_partial else f"On {text}"

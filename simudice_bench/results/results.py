"""A run's trials, set among the published ones."""

import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache, cached_property
from itertools import product
from typing import TYPE_CHECKING, Any, ClassVar, Self

from simudice_bench.data.suites import FRESH
from simudice_bench.errors import BenchError, check_choice, one_or_many, suggestion
from simudice_bench.files import shipped
from simudice_bench.results.boards import OWN_DATASETS, Board, Measure, listed_suites, suite_of
from simudice_bench.results.comparison import Comparison
from simudice_bench.results.folder import Folder
from simudice_bench.results.standings import Standings
from simudice_bench.results.trial_files import telling_bytes
from simudice_bench.results.trials import MethodTrials, Outcome, Schema, Scope

if TYPE_CHECKING:
    import pandas as pd

Names = str | Iterable[str] | None
Pair = tuple[MethodTrials, MethodTrials]


@cache
def published_trials(schema: Schema) -> list[MethodTrials]:
    found = Folder(shipped("leaderboard")).read_all(schema)
    return [replace(each, published=True) for each in found]


class TrackResults:
    """Each track's subclass says how its trials are stored, ranked and compared."""

    schema: ClassVar[Schema]
    measure: ClassVar[Measure]
    command: ClassVar[str]  # that makes such trials
    standings_of: ClassVar[type[Standings]] = Standings
    comparison_of: ClassVar[type[Comparison]] = Comparison

    def __init__(
        self, methods: Sequence[MethodTrials], beside: Sequence[MethodTrials] = ()
    ) -> None:
        """`beside` are the other trials in the same folder, which rank with these."""
        self.methods = list(methods)
        self._stored = [*methods, *beside]

    @classmethod
    def load(cls, path: str | os.PathLike) -> Self:
        if methods := Folder(path).read_all(cls.schema):
            return cls(methods)
        raise BenchError(
            f"{path} holds no finished trials of an {cls.schema.method}. Make them with "
            f"`simudice-bench {cls.command} --out {path}`, adding --resume if a run was cut short."
        )

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of {', '.join(each.name for each in self.methods)}>"

    @cached_property
    def trials(self) -> "pd.DataFrame":
        """The rows of this run's trial files. `error` is empty unless the trial failed."""
        import pandas as pd

        rows = [row for each in self.methods for row in each.rows()]
        return pd.DataFrame(rows, columns=self.schema.header)

    @property
    def failures(self) -> dict[str, int]:
        """The number of failed trials of each method that has any."""
        return {name: len(errors) for name, errors in self.errors.items()}

    @cached_property
    def errors(self) -> dict[str, list[str]]:
        """The messages of those trials."""
        found = {
            each.name: [text for cell in each.cells.values() for text in cell.errors.flat if text]
            for each in self.methods
        }
        return {name: errors for name, errors in found.items() if errors}

    def standings(
        self, suite: Names = None, datasets: Names = None, published: bool | Names = True
    ) -> "pd.DataFrame":
        """Best first, on the datasets and sizes that all of these methods share.

        Published methods that cover them are ranked too: all, none, or those named.
        `.attrs["coverage"]` says what is covered.
        """
        import pandas as pd

        board = self.board(suite, datasets, published)
        frame = pd.DataFrame(self.standings_of(board).rows).set_index(self.schema.method)
        frame.attrs["coverage"] = " ".join([board.coverage, *board.caveats])
        return frame

    def board(
        self, suite: Names = None, datasets: Names = None, published: bool | Names = True
    ) -> Board:
        """The methods and trials behind `standings`."""
        wanted = self.wanted(self.methods, suite, datasets)
        scopes = [scope for each in self.methods if (scope := each.scope & wanted)]
        if not scopes:
            raise BenchError(f"No {self.schema.method} here has trials on those datasets.")
        if not (shared := frozenset.intersection(*scopes)):
            raise _apart(self.methods)
        if isinstance(published, bool) or published is None:
            return Board.over(shared, self.candidates if published else self._stored, self.measure)
        names = {self.find(name).name for name in one_or_many(published)}
        named = [each for each in self.candidates if each.name in names]
        board = Board.over(shared, [*self._stored, *named], self.measure)
        if absent := names - {each.name for each in board.methods}:
            raise BenchError(
                f"{min(absent)} has no trials on these datasets and sizes. Run it too."
            )
        return board

    def compare(
        self, first: str, second: str, suite: Names = None, datasets: Names = None
    ) -> Comparison:
        """`first` minus `second`, paired on the datasets, sizes and seeds that both have."""
        return self._best_comparison(*self._pairs(first, second, suite, datasets))

    def compare_by_suite(
        self, first: str, second: str, suite: Names = None, datasets: Names = None
    ) -> list[Comparison]:
        """`compare`, with a verdict for each suite."""
        pairs, scope = self._pairs(first, second, suite, datasets)
        suites: dict[str, set] = defaultdict(set)
        for place in sorted(scope):
            suites[suite_of(place[0])].add(place)
        return [self._best_comparison(pairs, frozenset(own)) for own in suites.values()]

    def _pairs(
        self, first: str, second: str, suite: Names, datasets: Names
    ) -> tuple[list[Pair], Scope]:
        """The ways to pair the two, and the trials that any of them could compare.

        A built-in method may be here twice, run on a part and published whole.
        """
        names = self.find(first).name, self.find(second).name
        firsts, seconds = ([m for m in self.candidates if m.name == name] for name in names)
        pairs, both = list(product(firsts, seconds)), [*firsts, *seconds]
        wanted = self.wanted(both, suite, datasets)
        shared = frozenset().union(*(a.scope & b.scope for a, b in pairs)) & wanted
        ran = frozenset().union(*(each.scope for each in self.methods)) & wanted
        # It answers about the run, unless neither took part and the published ones cannot.
        if shared & ran or any(each.scope & ran for each in both if not each.published):
            shared &= ran
        if not shared:
            raise _apart(pairs[0])
        return pairs, shared

    def _best_comparison(self, pairs: list[Pair], scope: Scope) -> Comparison:
        """Trials that were run here come before published ones, unless those cover more."""

        def merit(pair: Pair) -> tuple[int, ...]:
            shared = pair[0].scope & pair[1].scope & scope
            run_here = sum(not each.published for each in pair)
            trials = sum(min(len(each.cells[place].values) for each in pair) for place in shared)
            both_rerun = run_here == 2 and len(pairs) > 2
            return bool(shared), both_rerun, bool(run_here), trials, run_here

        first, second = max(pairs, key=merit)
        board = Board(first.scope & second.scope & scope, [first, second], self.measure)
        return self.comparison_of(board, first, second)

    def find(self, name: str) -> MethodTrials:
        """By name, by spec, or by the `Name` of `file.py:Name` if only one method has it."""
        noun = self.schema.method
        if not isinstance(name, str):
            raise BenchError(f"Give an {noun}'s name, not {name!r}.")
        methods = {each.name: each for each in reversed(self.candidates)}
        if name in methods:
            return methods[name]
        spec = name.replace("\\", "/").replace(", ", ",")
        matches = [
            each
            for known, each in methods.items()
            if spec in (each.identity["spec"], known, known.partition(":")[2])
            or spec.endswith(f"/{known}")
        ]
        if len(matches) == 1:
            return matches[0]
        raise BenchError(
            f"{f'Several {noun}s match' if matches else f'No {noun} is called'} {name!r}."
            f"{suggestion(name, methods)} Choose from: {', '.join(sorted(methods))}."
        )

    @cached_property
    def candidates(self) -> list[MethodTrials]:
        """These methods, then the published ones; one that merely shares a name is told apart."""
        namesakes = {each.name: each for each in self._stored}
        return self._stored + [
            replace(each, name=f"{each.name} (published)")
            if each.name in namesakes and not _is_same(namesakes[each.name], each)
            else each
            for each in published_trials(self.schema)
        ]

    def boards(self) -> list[Board]:
        """Suite by suite, each distinct ranking that these methods are part of, widest first."""
        settings = {setting for each in self.methods for setting, _ in each.scope}
        suites = {setting: suite_of(setting) for setting in settings}
        others = {each.scope for each in self.candidates}
        boards = []
        for suite in [each for each in (*listed_suites(), OWN_DATASETS) if each in suites.values()]:
            covered = {
                frozenset(place for place in scope if suites[place[0]] == suite)
                for scope in {each.scope for each in self.methods}
            }
            scopes = covered | {scope & other for scope in covered for other in others}
            chosen: list[Board] = []
            for scope in sorted(filter(None, scopes), key=lambda s: (-len(s), sorted(s))):
                board = Board.over(scope, self.candidates, self.measure)
                names = {each.name for each in board.methods}
                # A narrower board earns its place by bringing more methods together.
                if not any(
                    scope < wider.scope and names <= {each.name for each in wider.methods}
                    for wider in chosen
                ):
                    chosen.append(board)
            boards += chosen
        return boards

    def wanted(self, methods: Sequence[MethodTrials], suite: Names, datasets: Names) -> Scope:
        """The part of the methods' trials that the two options select."""
        scope: Scope = frozenset().union(*(each.scope for each in methods))
        known = sorted({setting.id for setting, _ in scope})
        # A plain name stands for the fresh collections where the run has only those.
        ran = {setting.id for each in self.methods for setting, _ in each.scope}
        options: list[tuple[str, Any, dict]] = [
            ("suite", suite, listed_suites()),
            ("dataset", datasets, {name: [name] for name in known}),
        ]
        for noun, given, members in options:
            if given is None:
                continue
            ids: set[str] = set()
            for name in one_or_many(given):
                fresh = members.get(f"{name}{FRESH}", ())
                if ran.isdisjoint(fresh) or not ran.isdisjoint(members.get(name, ())):
                    check_choice(noun, name, members)
                    fresh = members[name]
                ids.update(fresh)
            scope = frozenset(place for place in scope if place[0].id in ids)
        return scope


def _apart(methods: Iterable[MethodTrials]) -> BenchError:
    return BenchError(
        f"{', '.join(each.name for each in methods)} have no trials on the same data (by "
        "checksum), protocol and size, so they cannot be ranked together. Choose a suite or "
        "datasets that they share, or run them on the same ones."
    )


def _is_same(own: MethodTrials, published: MethodTrials) -> bool:
    """The same spec and settings, and the same results where both have one."""
    shared = own.scope & published.scope
    unlike = {
        setting
        for setting in {setting for setting, _ in shared}
        if telling_bytes(own, setting) != telling_bytes(published, setting)
    }
    for place in (place for place in shared if place[0] in unlike):
        cells = own.cells[place], published.cells[place]
        seeds = min(len(cell.values) for cell in cells)
        first, second = (Outcome(cell.values[:seeds], cell.errors[:seeds]) for cell in cells)
        if not first.matches(second):
            return False
    settings = [each.identity["parameters"].items() for each in (own, published)]
    return own.identity["spec"] == published.identity["spec"] and settings[0] <= settings[1]

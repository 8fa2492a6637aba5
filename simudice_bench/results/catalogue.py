"""A catalogue sets a run's trials among the published ones, and chooses which to rank."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache, cached_property
from itertools import product

from simudice_bench.data.suites import FRESH
from simudice_bench.errors import BenchError, check_choice, one_or_many, suggestion
from simudice_bench.files import shipped
from simudice_bench.results.comparison import Comparison
from simudice_bench.results.folder import Folder
from simudice_bench.results.scopes import by_suite, listed_suites, scope_of
from simudice_bench.results.scorecard import Scorecard
from simudice_bench.results.standings import Standings
from simudice_bench.results.trials import MethodTrials, Schema, Scope, joined

Names = str | Iterable[str] | None
Sizes = int | Iterable[int] | None
Pair = tuple[MethodTrials, MethodTrials]
PUBLISHED = " (published)"  # ends a published method's name where the folder has another of it


@cache
def published_trials(schema: Schema) -> list[MethodTrials]:
    found = Folder(shipped("leaderboard")).read_all(schema)
    return [replace(each, published=True) for each in found]


class Catalogue:
    """A catalogue finds methods by name, and makes the standings that answer a question."""

    def __init__(
        self, scorecard: Scorecard, run: Sequence[MethodTrials], beside: Sequence[MethodTrials] = ()
    ) -> None:
        """Questions are about the `run`. The other trials in its folder are ranked `beside` it."""
        self.scorecard, self.run, self.stored = scorecard, list(run), [*run, *beside]

    @cached_property
    def methods(self) -> list[MethodTrials]:
        """List the stored methods, then the published. One that only shares a name is renamed."""
        namesakes = {each.name: each for each in self.stored}
        return self.stored + [
            replace(each, name=each.name + PUBLISHED)
            if each.name in namesakes and not _is_same(namesakes[each.name], each)
            else each
            for each in published_trials(self.scorecard.schema)
        ]

    @cached_property
    def edited_names(self) -> set[str]:
        """Name the stored methods that differ from a published one of the same name."""
        names = {each.name for each in self.methods}
        return {each.name for each in self.stored if each.name + PUBLISHED in names}

    @cached_property
    def own_names(self) -> set[str]:
        """Name the user's methods, which are edited or not built in."""
        stored = {each.name for each in self.stored if not each.published}
        return stored - set(self.scorecard.built_in()) | self.edited_names

    def find(self, name: str) -> MethodTrials:
        """Find a method by name, by spec, or by the `Name` of `file.py:Name` if only one has it."""
        noun = self.scorecard.noun
        if not isinstance(name, str):
            raise BenchError(f"Give an {noun}'s name, not {name!r}.")
        methods = {each.name: each for each in reversed(self.methods)}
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

    def standings(self, suite: Names, datasets: Names, published: bool | Names) -> Standings:
        """Rank on all that the run's methods share. `published` is all, none or some names."""
        wanted = self._wanted(self.run, suite, datasets)
        if not wanted:
            raise BenchError(f"No {self.scorecard.noun} here has trials on those datasets.")
        if not (shared := _shared(self.run, wanted)):
            raise _apart(each.name for each in self.run)
        if isinstance(published, bool) or published is None:
            return self._rank(shared, self.methods if published else self.stored)
        names = {self.find(name).name for name in one_or_many(published)}
        standings = self._rank(shared, self.stored + self._named(names))
        if absent := names - {each.name for each in standings.methods}:
            raise BenchError(
                f"{min(absent)} has no trials on these datasets and sizes. Run it too."
            )
        return standings

    def standings_by_suite(
        self,
        methods: Names,
        suite: Names,
        datasets: Names,
        episodes: Sizes,
        metric: str | None,
        reference: str | None,
    ) -> list[Standings]:
        """Rank the chosen methods on what they share of each suite that has the metric."""
        ranked_by = self.scorecard.metric(metric)
        reference = None if reference is None else self.find(reference).name
        names = [] if methods is None else [self.find(name).name for name in one_or_many(methods)]
        if methods is not None and not names:
            raise BenchError(f"No {self.scorecard.noun} was chosen. Name one, or give None.")
        if names and reference not in (None, *names):
            names.append(str(reference))
        found = []
        for scope in self._suite_scopes(names, suite, datasets, episodes):
            standings = self._rank(scope, self._named(names) or self.methods, reference)
            if reference is not None and standings.reference is None:
                where = standings.scope_sentence
                raise BenchError(f"{reference} has no trials on all of these. {where}")
            found.append(replace(standings, metric=ranked_by))
        if not (found := [each for each in found if each.ranks]):
            raise BenchError(f"These trials have no {ranked_by.name}. Choose another metric.")
        return found

    @cached_property
    def leaderboards(self) -> list[Standings]:
        """List each distinct ranking that the run is part of, by suite and then widest first."""
        others = {each.scope for each in self.methods}
        found: list[Standings] = []
        for suite in by_suite(scope_of(self.run)).values():
            covered = {each.scope & suite for each in self.run}
            scopes = covered | {scope & other for scope in covered for other in others}
            for scope in sorted(filter(None, scopes), key=lambda s: (-len(s), sorted(s))):
                standings = self._rank(scope, self.methods)
                names = {each.name for each in standings.methods}
                # A narrower ranking earns its place by bringing more methods together.
                if not any(
                    scope < wider.scope and names <= {each.name for each in wider.methods}
                    for wider in found
                ):
                    found.append(standings)
        return found

    def pairings(
        self, first: str, second: str, suite: Names, datasets: Names
    ) -> tuple[list[Pair], Scope]:
        """List the ways to pair two methods, and the trials that any of those could compare.

        A built-in method may be here twice, run on a part and published whole.
        """
        firsts, seconds = (self._named([self.find(name).name]) for name in (first, second))
        pairs, both = list(product(firsts, seconds)), [*firsts, *seconds]
        wanted = self._wanted(both, suite, datasets)
        shared = scope_of(firsts) & scope_of(seconds) & wanted
        ran = scope_of(self.run) & wanted
        # It answers about the run, unless neither took part and the published ones cannot.
        if shared & ran or any(each.scope & ran for each in both if not each.published):
            shared &= ran
        if not shared:
            raise _apart(each.name for each in pairs[0])
        return pairs, shared

    def compare(self, pairs: list[Pair], scope: Scope) -> Comparison:
        """Compare the pair that was run here, unless published trials cover more."""

        def merit(pair: Pair) -> tuple[int, ...]:
            shared = pair[0].scope & pair[1].scope & scope
            run_here = sum(not each.published for each in pair)
            trials = sum(min(len(each.cells[place].values) for each in pair) for place in shared)
            both_rerun = run_here == 2 and len(pairs) > 2
            return bool(shared), both_rerun, bool(run_here), trials, run_here

        first, second = max(pairs, key=merit)
        shared = first.scope & second.scope & scope
        standings = Standings(self.scorecard, self.scorecard.metric(), shared, [first, second])
        return Comparison(standings, first, second)

    def _named(self, names: Iterable[str]) -> list[MethodTrials]:
        return [each for each in self.methods if each.name in names]

    def _rank(
        self, scope: Scope, methods: Iterable[MethodTrials], reference: str | None = None
    ) -> Standings:
        """Rank the methods that cover all of `scope`; the first, where several share a name."""
        covering: dict[str, MethodTrials] = {}
        for each in methods:
            if each.name not in covering and scope <= each.scope:
                covering[each.name] = each
        card = self.scorecard
        usual = covering.get(card.reference + PUBLISHED, covering.get(card.reference))
        chosen = usual if reference is None else covering.get(reference)
        return Standings(card, card.metric(), scope, list(covering.values()), chosen)

    def _suite_scopes(
        self, names: list[str], suite: Names, datasets: Names, episodes: Sizes
    ) -> list[Scope]:
        """Find what the named methods, or else the run's, share of each suite."""
        wanted = self._wanted(self._named(names) or self.run, suite, datasets)
        if episodes is not None:
            sizes = one_or_many(episodes)
            for size in sizes:
                check_choice("number of episodes", size, sorted({n for _, n in wanted}))
            wanted = frozenset(place for place in wanted if place[1] in sizes)
        asked = suite is not None or datasets is not None
        if not asked:  # then it is about the run's datasets, not all that are published
            wanted = (wanted & scope_of(self.run)) or wanted
        found = {}
        for home, part in by_suite(wanted).items():
            widest = [max((m.scope & part for m in self._named([n])), key=len) for n in names]
            if shared := frozenset.intersection(*widest) if names else _shared(self.run, part):
                found[home] = shared
            elif asked or all(widest):
                raise _apart(names or (each.name for each in self.run), f" of {home}")
        absent = {n for n in one_or_many(suite or ()) if found.keys().isdisjoint([n, n + FRESH])}
        if absent or not found:
            where = f" on {min(absent)}" if absent else ""
            raise BenchError(f"They share no trials{where}. Choose others, or run them first.")
        return list(found.values())

    def _wanted(self, methods: Sequence[MethodTrials], suite: Names, datasets: Names) -> Scope:
        """Return the part of the methods' trials that the two options select."""
        scope = scope_of(methods)
        known = {name: (name,) for name in sorted({dataset.id for dataset, _ in scope})}
        ran = {dataset.id for dataset, _ in scope_of(self.run)}
        for noun, given, members in ("suite", suite, listed_suites()), ("dataset", datasets, known):
            if given is None:
                continue
            ids: set[str] = set()
            for name in one_or_many(given):
                # A plain name stands for the fresh collections where the run has only those.
                fresh = members.get(f"{name}{FRESH}", ())
                if ran.isdisjoint(fresh) or not ran.isdisjoint(members.get(name, ())):
                    check_choice(noun, name, members)
                    ids.update(members[name])
                else:
                    ids.update(fresh)
            scope = frozenset(place for place in scope if place[0].id in ids)
        return scope


def _shared(methods: Sequence[MethodTrials], scope: Scope) -> Scope:
    """Return the part of `scope` that all have, leaving out the methods that have none of it."""
    return scope.intersection(*(each.scope for each in methods if each.scope & scope))


def _apart(names: Iterable[str], where: str = "") -> BenchError:
    return BenchError(
        f"{', '.join(names)} have no trials on the same datasets and sizes{where} (by checksum and "
        "protocol), so they cannot be ranked together. Choose a suite or datasets that they "
        "share, or run them on the same ones."
    )


def _is_same(own: MethodTrials, published: MethodTrials) -> bool:
    """Say whether the spec and settings are the same, and the results too where both have one."""
    ours, theirs = [], []
    for place in own.scope & published.scope:
        seeds = min(len(own.cells[place].values), len(published.cells[place].values))
        ours.append([part[:seeds] for part in own.cells[place]])
        theirs.append([part[:seeds] for part in published.cells[place]])
    if ours and not joined(ours).matches(joined(theirs)):
        return False
    settings = [each.identity["parameters"].items() for each in (own, published)]
    return own.identity["spec"] == published.identity["spec"] and settings[0] <= settings[1]

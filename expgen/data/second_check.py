"""Checking what is stored about each pair's tests with the second implementation, on all pairs or on a sample."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np

from expgen.data import second_wl
from expgen.graphs.graph import Graph, subgraph
from expgen.graphs.graphset import GraphSet
from expgen.graphs.isomorphism import canonical_key
from expgen.store.manifest import Json
from expgen.support.options import listed
from expgen.support.randomness import Stream
from expgen.target import Target
from expgen.tasks.mechanism.verifier import Faults, Item
from expgen.wl.base import WLTest
from expgen.wl.refinement import ColourRefinement
from expgen.wl.registry import level_test, named_test, strongest, weakest
from expgen.wl.separation import NEVER, NOT_COMPUTED, PROFILE_ARRAYS

# In the units of `second_wl.work`, of which about a million take a second.
_FOR_ANY_DATASET = 5e5
_FOR_EACH_PAIR = {False: 1e3, True: 1e4}  # about what making a pair costs, without and with a profile
_FOR_A_FIRST_PAIR = 8e6  # of each split


class SecondCheck:
    """1-WL is run on every pair. The other tests are run on a seeded sample, where all pairs would take too long."""

    def __init__(self, manifest: Json, target: Target, thorough: bool) -> None:
        self._named, self._has_parallel_edges = target.claims, target.legend.multigraph
        self._manifest, self._spare = manifest, np.inf if thorough else _FOR_ANY_DATASET
        self._most_to_separate = self._spare
        self._by_cores: dict[tuple[bytes, ...], list[tuple[str, str]]] = {}
        self.pairs = self.checked = 0
        self._spare_for_rounds, self._has_unchecked_rounds = self._spare, False
        self._lacking: set[str] = set()  # the tests that only the first implementation checked, on some pairs

    def item_faults(self, item: Item) -> Faults:
        if len(item.graphs) != 2:
            return
        claims = self._claims(item.stored)
        if not claims:
            return
        self.pairs += 1
        graphs, has_profile = item.graphs, "rounds" in item.stored.graph_data
        yield from _faults(
            {test: claims.pop(test) for test in list(claims) if isinstance(test, ColourRefinement)}, graphs, {}
        )
        key = None
        if claims and "core_mask" in item.stored.node_data and not has_profile:
            # From level 2 up, components that both graphs have do not change the verdict. The masks are verified.
            masks = np.split(item.stored.node_data["core_mask"] == 1, [graphs[0].num_nodes])
            graphs = [subgraph(graph, mask) for graph, mask in zip(graphs, masks, strict=True)]
            key = (repr([(test.name, claim) for test, claim in claims.items()]).encode(), *map(canonical_key, graphs))
        # A costly separation must not keep the equivalences, which matter most, out of the sample.
        costly = [test for test in claims if claims[test] and second_wl.work(test, graphs[0]) > self._most_to_separate]
        self._lacking |= {test.name for test in costly}
        claims = {test: claim for test, claim in claims.items() if test not in costly}
        work = 0 if key in self._by_cores else sum(second_wl.work(test, graphs[0]) for test in claims)
        is_drawn = Stream.at(self._manifest["digest"], item.name).random() * work <= _FOR_EACH_PAIR[has_profile]
        if work <= self._spare or (work <= _FOR_A_FIRST_PAIR and (is_drawn or not item.position)):
            self._spare = max(0, self._spare - work)
            self.checked = self.checked + 1
            rounds = self._stored_rounds(item) if has_profile else {}
            faults = self._by_cores[key] if key in self._by_cores else list(_faults(claims, graphs, rounds))
            self._by_cores |= {key: faults} if key else {}
            yield from faults
            yield from self._round_faults({test: rounds[test] for test in rounds if test not in claims}, graphs)

    def _stored_rounds(self, item: Item) -> dict[WLTest, int]:
        columns = item.stored.graph_data
        # The ladder has a split for each test.
        arrays = {self._named.separated_by or item.split: "rounds"} | PROFILE_ARRAYS
        stored = {named_test(name): int(columns[array][0]) for name, array in arrays.items()}
        return {test: number for test, number in stored.items() if number >= 0 and second_wl.has_version_of(test)}

    def _round_faults(self, rounds: dict[WLTest, int], graphs: list[Graph]) -> Faults:
        """Check the rounds of the tests whose verdicts follow from others, as far as a budget of their own allows."""
        for test in rounds:
            work = second_wl.work(test, graphs[0])
            if work <= self._spare_for_rounds:
                self._spare_for_rounds -= work
                yield from _faults({test: True}, graphs, rounds)
            else:
                self._has_unchecked_rounds = True

    def _claims(self, pair: GraphSet) -> dict[WLTest, bool]:
        """Return whether each test is said to separate the pair, without the claims that follow from others."""
        stored = {name: int(values[0]) for name, values in pair.graph_data.items()}
        level = stored.get("level")
        if level == NOT_COMPUTED:
            return {}
        claims = {named_test(name): stored[array] != NEVER for name, array in PROFILE_ARRAYS.items() if array in stored}
        claims |= {named_test(name): False for name in self._named.equivalent_under}
        claims |= {named_test(name): True for name in listed(self._named.separated_by)}
        if level is not None:  # 0 stands for a level above 4
            claims |= {level_test(number): number == level for number in range(1, (level or 4) + 1)}
        self._lacking |= {test.name for test in claims if not second_wl.has_version_of(test)}
        claims = {test: claim for test, claim in claims.items() if second_wl.has_version_of(test)}
        failing, separating = ([test for test in claims if claims[test] == wanted] for wanted in (False, True))
        needed = {
            *strongest(failing, self._has_parallel_edges),
            *weakest(separating, self._has_parallel_edges),
            level_test(1),
        }
        return {test: claim for test, claim in claims.items() if test in needed}

    def class_faults(self, graphs: GraphSet) -> Faults:
        """Check how many classes each test tells apart, as a CSL dataset stores it.

        `graphs` has a graph of each class.
        """
        for name, stored in self._manifest["summary"]["classes_by_test"].items():
            test = named_test(name)
            pairs = list(combinations(range(len(graphs)), 2))
            self.pairs += len(pairs)
            work = len(pairs) * second_wl.work(test, graphs[0])
            if work <= self._spare:
                repeats = {other for one, other in pairs if not second_wl.separates(test, graphs[one], graphs[other])}
                self._spare -= work
                self.checked += len(pairs)
                if len(graphs) - len(repeats) != stored:
                    yield "second implementation", f"{name} finds {len(graphs) - len(repeats)} classes, not {stored}"

    def statement(self) -> Iterator[str]:
        if self.checked < self.pairs:
            yield (
                f"1-WL on every pair by a second implementation, and the other tests on a seeded sample of "
                f"{self.checked:,} of {self.pairs:,} (--thorough checks all)"
            )
        elif self.pairs:
            yield "the tests on every pair by a second implementation"
        if self._has_unchecked_rounds:
            yield "some stored rounds by the first implementation alone (--thorough checks all)"
        if self._lacking:
            yield f"{', '.join(sorted(self._lacking))} by the first implementation alone on some pairs"


def _faults(claims: dict[WLTest, bool], graphs: list[Graph], rounds: dict[WLTest, int]) -> Faults:
    for test, claim in claims.items():
        found = second_wl.first_round(test, graphs[0], graphs[1])
        if (found is not None) != claim:
            yield "second implementation", f"{test.name} {'does not separate' if claim else 'separates'} the pair"
        elif rounds.get(test, found) != found:
            yield "second implementation", f"{test.name} separates the pair in round {found}, not {rounds[test]}"

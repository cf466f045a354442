"""Where a model stands among the tests, and how to say so."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from expgen.drawing.order import draw_order
from expgen.drawing.pictures import picture_format, save_figure
from expgen.store.manifest import Json
from expgen.support.files import PathLike
from expgen.tasks.kinds.graph_pairs.built_in import PLACING_STEPS, BuiltInPair, built_in_pair, separates
from expgen.wl.base import WLTest
from expgen.wl.local_tests import LOCAL
from expgen.wl.registry import named_test, refines, up_to_level, weakest

_TESTS = (*up_to_level(3), *LOCAL)
_ALL_BUT_ONE, _NEARLY_ALL = 7 / 8, 3 / 4


@dataclass(frozen=True)
class Placement:
    """The result of `place`.

    `steps` gives the pairs told apart and the pairs tried, for each step of the ladder that was tried. `local` gives
    the same for each local test, and `controls` for the pairs of relabelled copies.

    `edge_types` says whether the model told apart graphs that differ only in their edge types, and is None for a model
    that takes no edge input. `directions` says which arcs of a node the model was seen to use: "none", "incoming",
    "outgoing" or "both". It is None for a model that does not run on directed graphs.
    """

    steps: dict[str, tuple[int, int]]
    controls: tuple[int, int]
    error_rate: float  # a bound on the chance that any pair is wrongly counted as told apart
    notes: tuple[str, ...]  # how the model's output was read, and why a miss may not be the architecture's fault
    local: dict[str, tuple[int, int]]
    _told: tuple[tuple[str, int, bool], ...] = field(repr=False)  # a pair's step and number, and whether it was told
    subject: str = "model"
    device: str | None = None  # on which the model ran
    edge_types: bool | None = None
    directions: str | None = None

    @classmethod
    def of(cls, told: Mapping[BuiltInPair, bool], controls: int, error_rate: float) -> "Placement":
        by_step = {step: [found for pair, found in told.items() if pair.step == step] for step in PLACING_STEPS}
        counts = {step: (sum(found), len(found)) for step, found in by_step.items() if found}
        local = {test.name: counts.pop(test.name) for test in LOCAL if test.name in counts}
        return cls(counts, (0, controls), error_rate, (), local, tuple((p.step, p.number, told[p]) for p in told))

    def beyond(self, test: str) -> bool:
        """Whether the model told apart a pair that the test cannot, which shows that the test does not bound it."""
        bound = named_test(test)
        if not all(map(self.beyond, bound.refines)):  # a weaker test bounds it, which spares running this one
            return False
        return any(told and not separates(bound, built_in_pair(step, number)) for step, number, told in self._told)

    @property
    def not_bounded_by(self) -> list[str]:
        """The tests of the ladder that are shown not to bound the model. `beyond` also takes the local tests."""
        return [test.name for test in up_to_level(3) if self.beyond(test.name)]

    @property
    def explained_by(self) -> list[str]:
        """The weakest tests, including local tests, that separate every pair that the model told apart."""
        return [test.name for test in weakest([test for test in _TESTS if not self.beyond(test.name)])]

    @property
    def fits(self) -> str | None:
        """The test that describes the result, or None.

        The model told apart that test's pairs, and no pair beyond the test.
        """
        fitting = [test for test in map(named_test, self.explained_by) if self._has_passed(test)]
        exact = next((test for test in fitting if len(set(self._share(test))) == 1), None)  # spares the slower tests
        best = exact or min(fitting, key=lambda test: self._share(test)[1], default=None)
        return None if best is None or not all(refines(best, step) for step in self._open_steps()) else best.name

    def _has_passed(self, test: WLTest) -> bool:
        """Return whether the model told apart 7 in 8 of the test's pairs, and nearly all on each step below.

        Some misses are allowed, because a model with few walk steps or layers misses the hardest pair, and a model may
        count some patterns but not others.
        """
        counts = self.local if test in LOCAL else self.steps
        if test.name not in counts:
            return test.level == 1  # which has no pairs
        found, pairs = counts[test.name]
        if found < _ALL_BUT_ONE * pairs:
            return False
        for step, (found, pairs) in counts.items():
            skips_the_pattern = test in LOCAL and pairs - found >= _ALL_BUT_ONE * pairs
            if refines(test, named_test(step)) and found < _NEARLY_ALL * pairs and not skips_the_pattern:
                return False
        return True

    def _share(self, test: WLTest) -> tuple[int, int]:
        """Count the tried pairs that the test separates. Return how many were told apart, and their total."""
        told = [told for step, number, told in self._told if separates(test, built_in_pair(step, number))]
        return sum(told), len(told)

    def _open_steps(self) -> list[WLTest]:
        """Return the steps that were not tried, and that no miss on a lower step rules out."""
        counts = self.steps | self.local
        missed = [named_test(step) for step, (found, _) in counts.items() if not found]
        untried = [named_test(step) for step in PLACING_STEPS if step not in counts]
        return [test for test in untried if not any(refines(test, step) for step in missed)]

    def to_dict(self) -> Json:
        def entries(counts: dict[str, tuple[int, int]]) -> Json:
            return {step: {"told_apart": found, "pairs": pairs} for step, (found, pairs) in counts.items()}

        return {
            "steps": entries(self.steps),
            "local": entries(self.local),
            "fits": self.fits,
            "explained_by": self.explained_by,
            "not_bounded_by": self.not_bounded_by,
            "controls": {"told_apart": self.controls[0], "pairs": self.controls[1]},
            "error_rate": self.error_rate,
            "device": self.device,
            "edge_types": self.edge_types,
            "directions": self.directions,
            "notes": list(self.notes),
        }

    def plot(self, path: PathLike, title: str | None = None) -> None:
        """Draw the order of the tests, with the result on it, to a .svg, .pdf or .png file."""
        plot_placements({"": self}, path, title)

    def _arc_statement(self) -> list[str]:
        if self.subject != "model":
            return []
        types = {True: "used", False: "not seen to be used", None: "the model takes no edge input"}[self.edge_types]
        directions = {"none": "none seen", "both": "both incoming and outgoing arcs", None: "not tried"}
        return [
            f"Edge types: {types}",
            f"Directions: {directions.get(self.directions, f'{self.directions} arcs only')}",
        ]

    def _statement(self) -> list[str]:
        exceeded = [test.name for test in _TESTS if self.beyond(test.name)]
        lines = [f"Not bounded by: {', '.join(exceeded) or 'no evidence against any test'}"]
        fits = self.fits
        if fits == "1-wl":
            return [*lines, "Matches: no test above 1-wl"]
        if fits:
            share = "{} of the {} pairs that this test separates".format(*self._share(named_test(fits)))
            return [*lines, f"Matches: {fits}", f"The {self.subject} told apart {share}, and no other."]
        untried = [test.name for test in self._open_steps()]
        if untried:
            return [*lines, f"No match is given, since these were not tried: {', '.join(untried)}."]
        lines.append(f"The {self.subject} fits no single test. These are the weakest that could bound it:")
        shares = {name: self._share(named_test(name)) for name in self.explained_by}
        for name in sorted(shares, key=lambda name: (shares[name][1], shares[name][0], name)):
            found, pairs = shares[name]
            lines.append(f"    {name}: it told apart {found} of that test's {pairs} pairs")
        return lines

    def __str__(self) -> str:
        lines = self._statement() + self._arc_statement()
        for heading, counts in (("step", self.steps), ("local test", self.local)):
            if counts:
                lines += ["", f"{heading:13}{'told apart':12}models that the test bounds"]
            for step, (found, pairs) in counts.items():
                lines.append(f"{step:13}{f'{found} of {pairs}':12}{named_test(step).bounds}")
        lines.append("")
        if self.controls[1]:
            controls = "Controls: {} of {} pairs of relabelled copies told apart.".format(*self.controls)
            lines.append(f"{controls} The chance of any false find is below {self.error_rate:g}.")
        if self.device:
            lines.append(f"Device: {self.device}")
        lines.append("A find is evidence. A miss proves nothing, and a match holds for these pairs only.")
        return "\n".join([*lines, *(f"Note: {note}" for note in self.notes)])


def plot_placements(placements: Mapping[str, Placement], path: PathLike, title: str | None) -> None:
    """Draw one picture, with a panel under each model's name."""
    picture_format(Path(path))
    panels = {name: (one.steps | one.local, one.fits) for name, one in placements.items()}
    save_figure(draw_order(panels, title), Path(path))

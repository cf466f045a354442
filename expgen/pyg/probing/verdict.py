"""Where a model stands among the tests, and how to say so."""

from dataclasses import dataclass
from pathlib import Path

from expgen.drawing.order import draw_order
from expgen.drawing.pictures import picture_format, save_figure
from expgen.files import PathLike
from expgen.kinds.graph_pairs.built_in import built_in_pairs
from expgen.store.manifest import Json
from expgen.wl import equivalent
from expgen.wl.registry import LADDER, named_test, refines, strongest, up_to_level


@dataclass(frozen=True)
class Placement:
    """`steps` maps each step to (pairs told apart, pairs). `controls` is the same for pairs of relabelled copies."""

    steps: dict[str, tuple[int, int]]
    controls: tuple[int, int]
    error_rate: float  # a bound on the chance that any pair is wrongly counted as told apart
    notes: tuple[str, ...]  # why a miss may not be the architecture's fault

    def beyond(self, test: str) -> bool:
        """Whether the model told apart a pair that the test cannot, which shows that the test does not bound it."""
        bound = named_test(test)

        def within_bound(step: str) -> int:
            """How many of the step's pairs the test separates."""
            if refines(bound, named_test(step)):
                return self.steps[step][1]
            if bound in LADDER:  # a step is certified against all of these
                return 0
            return sum(not equivalent(*pair.graphs, test=test) for pair in built_in_pairs() if pair.step == step)

        return any(found and found > within_bound(step) for step, (found, _) in self.steps.items())

    @property
    def not_bounded_by(self) -> list[str]:
        return [test.name for test in up_to_level(3) if self.beyond(test.name)]

    @property
    def matches(self) -> list[str]:
        """The strongest tests for which the model told apart every pair, on every step, that the test does."""
        missed = [named_test(step) for step, (found, pairs) in self.steps.items() if found < pairs]
        matched = [test for test in up_to_level(3) if not any(refines(test, step) for step in missed)]
        return [test.name for test in strongest(matched)]

    def to_dict(self) -> Json:
        return {
            "steps": {step: {"told_apart": found, "pairs": pairs} for step, (found, pairs) in self.steps.items()},
            "matches": self.matches,
            "not_bounded_by": self.not_bounded_by,
            "controls": {"told_apart": self.controls[0], "pairs": self.controls[1]},
            "error_rate": self.error_rate,
            "notes": list(self.notes),
        }

    def plot(self, path: PathLike, title: str | None = None) -> None:
        """Draw the order of the tests, with the result on it, to a .svg, .pdf or .png file."""
        picture_format(Path(path))
        save_figure(draw_order(self.steps, self.matches, title), Path(path))

    def __str__(self) -> str:
        lines = [f"{'step':9}{'told apart':12}models that its test bounds"]
        lines += [
            f"{step:9}{f'{found} of {pairs}':12}{named_test(step).bounds}"
            for step, (found, pairs) in self.steps.items()
        ]
        matches = "Matches: " + ", ".join(self.matches)
        if self.matches == ["1-wl"]:
            matches = "Matches: no test above 1-wl"
        return "\n".join(
            [
                *lines,
                "",
                matches,
                f"Not bounded by: {', '.join(self.not_bounded_by) or 'no evidence against any test'}",
                f"Controls: {self.controls[0]} of {self.controls[1]} pairs of relabelled copies told apart. "
                f"The chance of any false find is below {self.error_rate:g}.",
                "A find is evidence. A miss proves nothing, and a match holds for these pairs only.",
                *(f"Note: {note}" for note in self.notes),
            ]
        )

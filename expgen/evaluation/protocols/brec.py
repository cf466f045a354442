"""Scoring a model by the protocol of BREC."""

from collections.abc import Sequence

from expgen.evaluation.protocols.base import QUICK_EPOCHS, Benchmark, Cell, count_cell
from expgen.models.experiment import Experiment
from expgen.models.request import BREC_OPTIONS, STEP_OPTIONS, Request
from expgen.placing.brec import on_brec
from expgen.placing.brec_result import BrecResult, separates
from expgen.wl.base import WLTest

_QUICK_PARTS = ("basic", "extension", "str")  # the first pair of each


class Brec(Benchmark):
    open_settings = (*STEP_OPTIONS, *BREC_OPTIONS)

    def _quick_method(self) -> str:
        return f"The pairs told apart, of {len(_QUICK_PARTS)} pairs of BREC, after at most {QUICK_EPOCHS} epochs."

    @property
    def lower_is_better(self) -> bool:
        return False

    def experiment(self, request: Request, seeds: list[int], name: str) -> Experiment:
        published = [100 * (seed + 1) for seed in seeds]
        if self.quick:
            return on_brec(self._shortened(request), published, _QUICK_PARTS, 1, name)
        return on_brec(request, published, name=name)

    def cell(self, result: list[BrecResult], name: str) -> Cell:
        first = result[0]
        model = name.removesuffix(f" on {self.heading}")
        notes = [f"{name}, seed {run.seed}: {run.summary}" for run in result]
        changed = self._changed(first.settings)
        if first.left_out:
            changed["pairs left out"] = first.left_out
        is_valid = not any(run.unreliable for run in result)
        return Cell(
            texts={self.heading: count_cell([run.total for run in result]) if is_valid else "not valid"},
            warnings=[f"{name}, seed {run.seed}: {text}" for run in result for text in run.warnings],
            notes=[*notes, *(f"{model}: {note}" for note in first.notes)],
            details=[run.to_dict() for run in result],
            changed=changed,
            parameters=first.settings["parameters"],
            device=first.settings["device"],
            method=(
                "trained on each pair of BREC for at most {epochs} epochs in batches of {batch_size}, at the rate "
                "{learning_rate:g}, with the stopping loss {stopping_loss:g} and the weight decay {weight_decay:g}"
            ).format(**first.settings),
        )

    def ceiling(self, test: WLTest) -> dict[str, str]:
        graphs = self.data.graphs
        firsts: Sequence[int] = range(0, len(graphs), 2)
        if self.quick:
            firsts = [self.data.splits[part][0] for part in _QUICK_PARTS]
        return {self.heading: count_cell([sum(separates(test, (graphs[row], graphs[row + 1])) for row in firsts)])}

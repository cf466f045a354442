"""Encoded formulas as a kind of dataset."""

from collections.abc import Callable

from expgen.graphs.graphset import GraphSet
from expgen.kinds.base import Faults, Kind
from expgen.kinds.claims import checked
from expgen.kinds.formulas.plan import plan_encoding
from expgen.sat.encoding import decode
from expgen.sat.solver import solve_within
from expgen.store.manifest import Json


class FormulaVerifier:
    def __init__(self, manifest: Json) -> None:
        self._manifest = manifest
        self._seconds = max(60, 10 * manifest["options"]["time_limit"])

    def shard_checks(self, split: str, shard: GraphSet, first: int) -> Callable[[int, str], Faults]:
        def check(item: int, where: str) -> Faults:
            label = int(shard.graph_data["y"][item])
            answer = solve_within(decode(checked(shard[item])).clauses, self._seconds, second=True)
            if answer is None:
                yield "label", "it was not solved in time, so its label is unconfirmed"
            elif answer != label:
                yield "label", f"it is labelled {label}, but is {'satisfiable' if answer else 'unsatisfiable'}"

        return check

    def manifest_faults(self) -> Faults:
        (split,) = self._manifest["splits"]
        solved, given = split["summary"]["files"], [name for name, _ in self._manifest["options"]["files"]]
        if len(solved) != split["graphs"] or sorted(solved + split["summary"]["unsolved"]) != sorted(given):
            yield "files", "the lists of solved and unsolved files do not fit the graphs and the options"
        if self._manifest["name"] != f"expgen-encoded-{len(given)}":
            yield "name", "it is not what the options call for"


FORMULAS = Kind(
    name="graphs",
    graphs_per_item=1,
    arrays=frozenset({"y"}),
    plan=plan_encoding,
    verifier=FormulaVerifier,
    claims=("labels (second solver)",),
    describe=lambda manifest: [
        "Labels: 1 is satisfiable, by a checked assignment; 0 is unsatisfiable, by the solver's refutation."
    ],
    task="Decide whether the graph of a propositional formula is satisfiable (y = 1). The metric is accuracy.",
    credit=lambda manifest: ["the authors of the formulas"],
    loader="ExpDataset({path})",
)

"""Encoded formulas as a kind of dataset."""

from expgen.graphs.graphset import GraphSet
from expgen.graphs.splits import Division
from expgen.sat.encoding import CLAUSE, LITERAL, decode
from expgen.sat.solver import solve_within
from expgen.store.manifest import About, Json
from expgen.store.reader import Store
from expgen.target import Target
from expgen.tasks.kinds.formulas.plan import EncodingPlan, plan_encoding
from expgen.tasks.mechanism.kind import Kind
from expgen.tasks.mechanism.verifier import Faults, Item, Verifier

SATISFIABILITY = Target(
    ("y",), meaning="satisfiability", division=Division(stratified=True), node_types=(CLAUSE, LITERAL)
)


class FormulaVerifier(Verifier):
    """The verifier of encoded formulas. The DIMACS files are not at hand, so it has no whole plan to compare with."""

    def __init__(self, manifest: Json) -> None:
        self._time_limit = max(60, 10 * manifest["options"]["time_limit"])
        super().__init__(manifest, EncodingPlan([], self._time_limit))

    def begin_shard(self, split: str, shard: GraphSet, first: int) -> None:
        pass

    def item_faults(self, item: Item) -> Faults:
        (label,) = SATISFIABILITY.labels(item.stored).tolist()
        answer = solve_within(decode(item.graphs[0]).clauses, self._time_limit, second=True)
        if answer is None:
            yield "label", "it was not solved in time, so its label is unconfirmed"
        elif answer != label:
            yield "label", f"it is labelled {label}, but is {'satisfiable' if answer else 'unsatisfiable'}"

    def dataset_faults(self, store: Store) -> Faults:
        (split,) = self.manifest["splits"]
        solved = split["summary"]["files"]
        given = [name for name, _ in self.manifest["options"]["files"]]
        if len(solved) != split["graphs"] or sorted(solved + split["summary"]["unsolved"]) != sorted(given):
            yield "files", "the lists of solved and unsolved files do not fit the graphs and the options"
        if self.manifest["name"] != f"expgen-encoded-{len(given)}":
            yield "name", "it is not what the options call for"


class _Formulas(Kind):
    def plan(self, options: Json) -> EncodingPlan:
        return plan_encoding(options)

    def verifier(self, manifest: Json) -> Verifier:
        return FormulaVerifier(manifest)


NODE_TYPE_COLUMN = {"node_type": "Each node's input: 0 for a clause and 1 for a literal."}
_ABOUT = About(
    "Decide whether the graph of a propositional formula is satisfiable (y = 1). The metric is accuracy.",
    ["the authors of the formulas"],
    NODE_TYPE_COLUMN,
)

FORMULAS = _Formulas(
    name="graphs",
    target=lambda manifest: SATISFIABILITY,
    about=lambda manifest: _ABOUT,
    claims=("labels (second solver)",),
    describe=lambda manifest: [
        "Labels: 1 is satisfiable, by a checked assignment; 0 is unsatisfiable, by the solver's refutation."
    ],
    loader="ExpDataset({path})",
)

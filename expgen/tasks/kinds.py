"""The kinds of dataset. A new kind is a declaration beside this file, and an entry below."""

from expgen.tasks.any_label.kind import ANY_LABEL
from expgen.tasks.counterexamples import COUNTEREXAMPLES
from expgen.tasks.counts.task import COUNTS
from expgen.tasks.csl import CSL
from expgen.tasks.declared import DECLARED
from expgen.tasks.formula_pairs.kind import FORMULA_PAIRS
from expgen.tasks.formulas.kind import FORMULAS
from expgen.tasks.graph_pairs.task import GRAPH_PAIRS
from expgen.tasks.imported import IMPORTED
from expgen.tasks.kind import Kind
from expgen.tasks.motifs.task import MOTIFS
from expgen.tasks.node_tasks.task import NODE_TASKS

KINDS: dict[str, Kind] = {
    kind.name: kind
    for kind in (
        FORMULA_PAIRS,
        GRAPH_PAIRS,
        NODE_TASKS,
        COUNTS,
        CSL,
        FORMULAS,
        MOTIFS,
        ANY_LABEL,
        COUNTEREXAMPLES,
        DECLARED,
        IMPORTED,
    )
}

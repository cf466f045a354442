"""The kinds of dataset. A new kind is a declaration beside this file, and an entry below."""

from expgen.tasks.kinds.any_label.kind import ANY_LABEL
from expgen.tasks.kinds.counterexamples import COUNTEREXAMPLES
from expgen.tasks.kinds.counts.task import COUNTS
from expgen.tasks.kinds.csl import CSL
from expgen.tasks.kinds.declared import DECLARED
from expgen.tasks.kinds.formula_pairs.kind import FORMULA_PAIRS
from expgen.tasks.kinds.formulas.kind import FORMULAS
from expgen.tasks.kinds.graph_pairs.task import GRAPH_PAIRS
from expgen.tasks.kinds.imported import IMPORTED
from expgen.tasks.kinds.motifs.task import MOTIFS
from expgen.tasks.kinds.node_tasks.task import NODE_TASKS
from expgen.tasks.mechanism.kind import Kind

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

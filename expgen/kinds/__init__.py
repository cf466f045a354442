"""The kinds of dataset. A new kind is a folder here, and an entry below."""

from expgen.kinds.base import Kind
from expgen.kinds.counterexamples import COUNTEREXAMPLES
from expgen.kinds.counts.kind import COUNTS
from expgen.kinds.csl.kind import CSL
from expgen.kinds.formula_pairs.kind import FORMULA_PAIRS
from expgen.kinds.formulas.kind import FORMULAS
from expgen.kinds.graph_pairs.kind import GRAPH_PAIRS
from expgen.kinds.motifs.kind import MOTIFS
from expgen.kinds.node_tasks.kind import NODE_TASKS
from expgen.store.manifest import Json
from expgen.target import Target

KINDS: dict[str, Kind] = {
    kind.name: kind for kind in (FORMULA_PAIRS, GRAPH_PAIRS, NODE_TASKS, COUNTS, CSL, FORMULAS, MOTIFS, COUNTEREXAMPLES)
}


def target_of(manifest: Json) -> Target:
    return KINDS[manifest["kind"]].target_of(manifest)

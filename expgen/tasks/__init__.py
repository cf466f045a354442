"""The kinds of dataset. A new kind is a folder here, and an entry below."""

from expgen.store.manifest import Json
from expgen.target import Target
from expgen.tasks.base import Kind
from expgen.tasks.counterexamples import COUNTEREXAMPLES
from expgen.tasks.counts.kind import COUNTS
from expgen.tasks.csl.kind import CSL
from expgen.tasks.formula_pairs.kind import FORMULA_PAIRS
from expgen.tasks.formulas.kind import FORMULAS
from expgen.tasks.graph_pairs.kind import GRAPH_PAIRS
from expgen.tasks.motifs.kind import MOTIFS
from expgen.tasks.node_tasks.kind import NODE_TASKS

KINDS: dict[str, Kind] = {
    kind.name: kind for kind in (FORMULA_PAIRS, GRAPH_PAIRS, NODE_TASKS, COUNTS, CSL, FORMULAS, MOTIFS, COUNTEREXAMPLES)
}


def target_of(manifest: Json) -> Target:
    return KINDS[manifest["kind"]].target_of(manifest)

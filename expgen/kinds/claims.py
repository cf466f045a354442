"""Claims that several kinds make."""

from collections.abc import Callable, Sequence

from expgen.engine.build import Plan
from expgen.engine.search import Notes, Selector
from expgen.graphs.graph import Graph
from expgen.kinds.base import Faults
from expgen.sat.formula import Clauses
from expgen.store.manifest import Json, public_name

Solver = Callable[[Clauses], bool | None]


class DistinctForms(Selector):
    """Keeps an item unless one of its graphs has the `forms` note of an earlier one."""

    def __init__(self) -> None:
        self._forms: set[int] = set()

    def choose(self, notes: Notes, rows: Sequence[int]) -> int | str:
        return rows[0] if self._forms.isdisjoint(notes["forms"][rows[0]].tolist()) else "isomorphic repeat"

    def keep(self, notes: Notes, row: int) -> None:
        self._forms.update(notes["forms"][row].tolist())


def checked(graph: Graph) -> Graph:
    """Stored edges are taken on trust when loading. Here they face the constructor's checks."""
    return Graph(graph.num_nodes, graph.edges, graph.colours)


def opposite_labels_fault(satisfiable: Clauses, unsatisfiable: Clauses, solve: Solver) -> str | None:
    if solve(unsatisfiable):
        return "both satisfiable" if solve(satisfiable) else "in the wrong order"
    return None if solve(satisfiable) else "both unsatisfiable"


def plan_faults(manifest: Json, plan: Plan) -> Faults:
    """Compare a manifest with what its own options call for."""
    header = plan.header()
    # Only the excluded datasets, and the user's function, could confirm these two.
    header["options"] |= {
        key: manifest["options"][key] for key in ("exclude", "sample_digest") if key in header["options"]
    }
    stored = manifest | {"name": public_name(manifest)}
    if manifest["options"].get("exclude") and manifest.get("command"):
        stored["command"] = manifest["command"].partition(" --exclude ")[0]
    for key, value in (header | {"name": public_name(header)}).items():
        if stored.get(key) != value:
            yield key, "it is not what the options call for"
    splits = [(split["name"], split["graphs"], split["summary"]["search"]["stream"]) for split in manifest["splits"]]
    if splits != plan.split_table():
        yield "splits", "their names or sizes are not what the options call for"

"""DIMACS files as a labelled dataset."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from expgen.engine.build import MadeDataset, build
from expgen.engine.run import Progress
from expgen.errors import ExpgenError, OptionError
from expgen.formats.reading import formula_files, read_formula
from expgen.formats.source import read_bytes
from expgen.graphs.graphset import GraphSet
from expgen.sat.encoding import encode_all
from expgen.sat.solver import solve_within
from expgen.store.manifest import GRAPHS, Json
from expgen.store.reader import PathLike
from expgen.store.splits import MAIN
from expgen.store.writer import Writer

_SHARD_EDGES = 1_000_000


def encode_files(
    sources: Sequence[PathLike],
    out: PathLike,
    time_limit: float,
    force: bool,
    progress: Progress | None = None,
) -> MadeDataset:
    """A formula that is not solved in time is left out, and listed under `unsolved` in the split's summary."""
    if not 0 < time_limit < float("inf"):
        raise OptionError(f"--time-limit must be a number of seconds above 0, not {time_limit}")
    paths = [path for source in sources for path in _expanded(Path(source).expanduser())]
    header = {
        "kind": GRAPHS,
        "name": f"expgen-encoded-{len(paths)}",
        "recipe": {"name": "encode", "version": 1},
        "options": {
            "time_limit": time_limit,
            "files": [[path.name, hashlib.sha256(read_bytes(path)).hexdigest()] for path in paths],
        },
        "command": None,
        "arrays": {"node": [], "graph": ["y"]},
    }

    def fill(writer: Writer, journal: Json) -> list[Json]:
        solved: list[str] = []
        unsolved: list[str] = []
        shards: list[Json] = []
        pending: list[GraphSet] = []
        pending_edges = 0
        for number, path in enumerate(paths, 1):
            formula = read_formula(path)
            answer = solve_within(formula.clauses, time_limit)
            (unsolved if answer is None else solved).append(path.name)
            if answer is not None:
                pending.append(encode_all([formula]).with_data(graphs={"y": np.array([int(answer)])}))
                pending_edges += len(pending[-1].edges)
            if pending and (number == len(paths) or pending_edges >= _SHARD_EDGES):
                shards.append(writer.add_shard(GraphSet.joined(pending)))
                pending, pending_edges = [], 0
            if progress:
                progress("solving", number, len(paths))
        if not solved:
            raise ExpgenError(
                f"no formula was solved within {time_limit:g} s ({unsolved[0]} is one): raise --time-limit"
            )
        summary = {"files": solved, "unsolved": unsolved}
        return [{"name": MAIN, "graphs": len(solved), "summary": summary, "shards": shards}]

    return build(out, header, fill, force)


def _expanded(source: Path) -> list[Path]:
    files = formula_files(source) if source.is_dir() else [source]
    if not files:
        raise ExpgenError(f"{source} holds no .cnf or .dimacs files")
    return files

"""Encoding DIMACS files. A formula that is not solved in time is left out, and listed under `unsolved`."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from expgen.engine.build import Plan
from expgen.engine.run import SearchRunner
from expgen.formats.dimacs import formula_files, read_formula
from expgen.formats.source import files_in, read_bytes, warn_of_skipped
from expgen.graphs.graphset import GraphSet
from expgen.graphs.splits import MAIN
from expgen.sat.encoding import encode_all
from expgen.sat.solver import solve_within
from expgen.store.manifest import Json
from expgen.store.writer import Writer
from expgen.support.errors import ExpgenError, OptionError

_SHARD_EDGES = 1_000_000


@dataclass(frozen=True)
class EncodingPlan(Plan):
    paths: list[Path]
    time_limit: float

    def header(self) -> Json:
        files = [[path.name, hashlib.sha256(read_bytes(path)).hexdigest()] for path in self.paths]
        return {
            "format_version": 1,
            "kind": "graphs",
            "name": f"expgen-encoded-{len(files)}",
            "recipe": {"name": "encode", "version": 1},
            "options": {"time_limit": self.time_limit, "files": files},
            "command": None,
            "arrays": {"node": [], "graph": ["y"]},
        }

    def fill(self, runner: SearchRunner, writer: Writer, journal: Json) -> list[Json]:
        solved: list[str] = []
        unsolved: list[str] = []
        shards: list[Json] = []
        pending: list[GraphSet] = []
        pending_edges = 0
        for number, path in enumerate(self.paths, 1):
            formula = read_formula(path)
            answer = solve_within(formula.clauses, self.time_limit)
            (unsolved if answer is None else solved).append(path.name)
            if answer is not None:
                pending.append(encode_all([formula]).with_data(graphs={"y": np.array([int(answer)])}))
                pending_edges += len(pending[-1].edges)
            if pending and (number == len(self.paths) or pending_edges >= _SHARD_EDGES):
                shards.append(writer.add_shard(GraphSet.joined(pending)))
                pending, pending_edges = [], 0
            if runner.progress:
                runner.progress("solving", number, len(self.paths))
        if not solved:
            raise ExpgenError(
                f"no formula was solved within {self.time_limit:g} s ({unsolved[0]} is one): raise --time-limit"
            )
        summary = {"files": solved, "unsolved": unsolved}
        return [{"name": MAIN, "graphs": len(solved), "summary": summary, "shards": shards}]


def plan_encoding(options: Json) -> EncodingPlan:
    if not 0 < options["time_limit"] < float("inf"):
        raise OptionError(f"--time-limit must be a number of seconds above 0, not {options['time_limit']}")
    paths = [path for source in options["files"] for path in _expanded(Path(source).expanduser())]
    return EncodingPlan(paths, options["time_limit"])


def _expanded(source: Path) -> list[Path]:
    if not source.is_dir():
        return [source]
    files = formula_files(files_in(source))
    if not files:
        raise ExpgenError(f"{source} holds no .cnf or .dimacs files")
    warn_of_skipped(source, files)
    return files

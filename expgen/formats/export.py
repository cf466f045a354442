"""Writing a dataset in other tools' formats. A new format is a function here and a line in EXPORTS."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from expgen.arrays import Array
from expgen.errors import ExpgenError, OptionError, one_of
from expgen.files import save, writing_to
from expgen.formats import adjacency_text, dimacs, graph6, graphsat, tu
from expgen.formats.collection import Collection
from expgen.formats.reading import LABELS_FILE, SPLITS_FILE, formula_files
from expgen.graphs.graphset import GraphSet
from expgen.sat.encoding import decode_all
from expgen.store.reader import holds_dataset


@dataclass
class Export:
    files: dict[str, bytes]  # by path, relative to the destination
    advice: str
    warnings: list[str] = field(default_factory=list)


def default_name(source: Path) -> str:
    whole = source.resolve()
    return (
        re.sub(r"[^\w-]+", "_", whole.name if whole.is_dir() else whole.name.partition(".")[0]).lstrip("-") or "graphs"
    )


def export(data: Collection, format: str, out: Path, name: str, force: bool = False) -> Export:
    """Files that are there already and differ are replaced only with `force`."""
    if not re.fullmatch(r"\w[\w.-]*", name):
        raise OptionError(f"--name must be a plain file name, not {name!r}")
    if holds_dataset(out):
        raise ExpgenError(f"{out} is a dataset's own folder: choose another --out")
    result = EXPORTS[one_of("--format", format, EXPORTS)](data, name, out)
    with writing_to(out):
        for relative, content in result.files.items():
            path = out / relative
            if path.exists() and not force and not _holds(path, content):
                raise ExpgenError(f"{path} exists already: use --force to replace it, or another --out")
        if (
            format == "dimacs"
            and out.is_dir()
            and (spare := [p for p in formula_files(out) if p.name not in result.files])
        ):
            raise ExpgenError(f"{spare[0]} would be read as part of this export: remove it, or choose another --out")
    for relative, content in result.files.items():
        save(out / relative, content)
    for folder in (out / "processed", out / name / "processed"):
        if folder.is_dir():
            result.warnings.append(f"{folder} is stale, and PyG will load it instead of this export: delete it")
    return result


def _holds(path: Path, content: bytes) -> bool:
    """A pickle of tensors has memory addresses in it, so it is compared by its graphs."""
    if path.suffix != ".pkl":
        return path.read_bytes() == content
    try:
        return adjacency_text.to_bytes(graphsat.parse(path.read_bytes())) == adjacency_text.to_bytes(
            graphsat.parse(content)
        )
    except ExpgenError:
        return False


def _splits_file(data: Collection) -> bytes:
    return json.dumps({name: rows.tolist() for name, rows in data.splits.items()}).encode()


def _per_split(data: Collection) -> dict[str, GraphSet]:
    return {re.sub(r"[^\w.-]+", "_", name): data.graphs.take(rows) for name, rows in data.splits.items()}


def _lines(values: Array) -> bytes:
    return "".join(f"{value}\n" for value in values.tolist()).encode()


def _rank_warning(data: Collection) -> list[str]:
    return ["the node ranks, on which the mds labels depend, are lost: --format tu keeps them"] * (
        "rank" in data.graphs.node_data
    )


def _tu(data: Collection, name: str, out: Path) -> Export:
    graphs = data.graphs
    files = {f"{name}/raw/{name}_{part}.txt": content for part, content in tu.to_files(graphs).items()}
    files[f"{name}/raw/{SPLITS_FILE}"] = _splits_file(data)
    if "rank" in graphs.node_data:
        inputs = (graphs.node_data["rank"] + 1.0) / np.repeat(graphs.num_nodes, graphs.num_nodes)
        files[f"{name}/raw/{name}_node_attributes.txt"] = _lines(inputs)
    warnings = ["TUDataset puts the node labels in x: move them to y before training, or they leak"]
    advice = f"torch_geometric.datasets.TUDataset({str(out)!r}, {name!r})"
    return Export(files, f"Open it with {advice}", warnings * ("label" in graphs.node_data))


def _graphsat(data: Collection, name: str, out: Path) -> Export:
    if "y" not in data.graphs.graph_data:
        raise ExpgenError(f"--format graphsat needs a label for each graph, and {data.name} has none")
    # Old scripts cut the whole file into folds, so extrapolation sets must stay out of it.
    extra = {split: rows for split, rows in data.splits.items() if split.startswith("extrapolation-")}
    extra = extra if data.format == "expgen" else {}
    main = Collection(
        "",
        "",
        data.graphs.take(np.arange(len(data.graphs) - sum(map(len, extra.values())))),
        {s: rows for s, rows in data.splits.items() if s not in extra},
    )
    files = {f"raw/{SPLITS_FILE}": _splits_file(main)}
    for folder, graphs in ({"": main.graphs} | {f"{s}/": data.graphs.take(rows) for s, rows in extra.items()}).items():
        files[f"{folder}raw/GRAPHSAT.pkl"] = graphsat.to_bytes(graphs)
        files[f"{folder}raw/GRAPHSAT.txt"] = adjacency_text.to_bytes(graphs)
    return Export(files, f"Existing EXP code reads it with root={str(out)!r}")


def _text(data: Collection, name: str, out: Path) -> Export:
    result = Export({}, "Each split is a file of adjacency text.", _rank_warning(data))
    for split, graphs in _per_split(data).items():
        ordered, natural = adjacency_text.meeting_labels_in_order(graphs)
        result.files[f"{name}_{split}.txt"] = adjacency_text.to_bytes(ordered)
        if not natural:
            result.warnings.append(f"{split} cannot meet its labels as 0, 1, 2..., so Sato's code will renumber them")
    return result


def _graph6(data: Collection, name: str, out: Path) -> Export:
    files = {}
    for split, graphs in _per_split(data).items():
        files[f"{name}_{split}.g6"] = graph6.to_bytes(graphs)
        if "label" in graphs.node_data:
            rows = (graphs.node_data["label"][graphs.nodes_of(index)].tolist() for index in range(len(graphs)))
            files[f"{name}_{split}.labels"] = "".join(" ".join(map(str, row)) + "\n" for row in rows).encode()
        elif "y" in graphs.graph_data:
            files[f"{name}_{split}.labels"] = _lines(graphs.graph_data["y"])
    warnings = ["node types are lost in graph6, so the certified levels need not hold", *_rank_warning(data)]
    return Export(files, "Each split is a .g6 file; a .labels file beside it has a line for each graph.", warnings)


def _dimacs(data: Collection, name: str, out: Path) -> Export:
    try:
        formulas = decode_all(data.graphs)
    except ExpgenError as error:
        raise ExpgenError(f"--format dimacs cannot hold {data.name}: {error}") from None
    names = [f"{index:0{len(str(len(formulas)))}}.cnf" for index in range(len(formulas))]
    files = {file: dimacs.to_bytes(formulas[index], f"graph {index} of {name}") for index, file in enumerate(names)}
    files[SPLITS_FILE] = _splits_file(data)
    if "y" in data.graphs.graph_data:
        rows = (f"{file},{label}\n" for file, label in zip(names, data.graphs.graph_data["y"].tolist(), strict=True))
        files[LABELS_FILE] = ("file,label\n" + "".join(rows)).encode()
    return Export(files, f"Each graph is a .cnf file; {SPLITS_FILE} lists them by number.")


EXPORTS: dict[str, Callable[[Collection, str, Path], Export]] = {
    "tu": _tu,
    "graphsat": _graphsat,
    "text": _text,
    "graph6": _graph6,
    "dimacs": _dimacs,
}

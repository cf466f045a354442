"""`expgen.export`."""

import logging
import os
from pathlib import Path
from typing import Any

from expgen.data import open as open_data
from expgen.formats import export as writers
from expgen.support.files import PathLike
from expgen.support.options import naming_keywords


@naming_keywords
def export(
    source: Any,
    out: PathLike,
    format: str,
    *,
    name: str | None = None,
    target: Any = None,
    node_attr: Any = None,
    edge_attr: Any = None,
    force: bool = False,
) -> Path:
    """Write a dataset, with its splits, in another tool's format, and return the folder.

    `source` is a path, or a list or dataset of PyG or networkx graphs. docs/files.md lists the formats. A format that
    cannot hold the graphs is refused, and anything else that is lost is named in a warning.
    Only `force` replaces a file that differs.
    """
    data = open_data(source, target=target, node_attr=node_attr, edge_attr=edge_attr)
    name = name or writers.default_name(Path(source if isinstance(source, str | os.PathLike) else data.name))
    result = writers.export(data, format, Path(out).expanduser(), name, force)
    if data.left_out:
        result.warn(f"the source's {', '.join(data.left_out)} are left out")
    for warning in result.warnings:
        logging.getLogger("expgen").warning("%s", warning)
    return result.out

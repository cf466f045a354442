"""Reading graphs that are in memory already: a list or a dataset of PyG or networkx graphs, or a dict of splits."""

import hashlib
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from expgen.dataset import Dataset
from expgen.formats.base import Parsed, Reading
from expgen.formats.labels import labelled
from expgen.formats.objects import parse_sources
from expgen.graphs.convert import sources_of
from expgen.graphs.foreign import Source, as_array, is_networkx
from expgen.graphs.splits import ALL, Parts, consecutive_rows
from expgen.store.shard import content_digest
from expgen.support.errors import ExpgenError
from expgen.support.randomness import mapped_in_random_order
from expgen.target import START_ID, Target


def read_in_memory(source: Any, reading: Reading) -> Dataset:
    parts = {str(name): _items(part) for name, part in source.items()} if isinstance(source, Mapping) else {}
    items = [item for part in parts.values() for item in part] if parts else _items(source)
    splits = consecutive_rows(parts) if parts else _own_splits(source, len(items))
    name = str(
        getattr(source, "name", "graphs" if isinstance(source, list | tuple | Mapping) else type(source).__name__)
    )

    sources = sources_of(items, reading.keep)
    parsed = parse_sources(sources, reading)
    declared = getattr(next(iter(source.values())) if parts else source, "target", None)
    labels = parsed.labels and parsed.labels._replace(are_values=isinstance(declared, Target) and bool(declared.values))
    data = labelled(name, "graphs in memory", parsed.graphs, parsed.legend, splits, labels)
    data = _with_task_of_items(data, sources) if labels else replace(data, untrainable=parsed.label_fault)
    if isinstance(declared, Target) and not parts:
        is_whole = len(source) == source.len()
        data = replace(data, target=replace(data.target, paired=declared.paired and (is_whole or data.target.paired)))
    return replace(data, digest=_digest(parsed._replace(legend=data.target.legend)), left_out=parsed.left_out)


def _with_task_of_items(data: Dataset, sources: Sequence[Source]) -> Dataset:
    """Give the dataset what the items of one of our datasets say of their task."""
    target, fault = data.target, ""
    if target.certified or all(START_ID in source.others for source in sources):
        target = replace(target, protocol="task")
    if all("pair_id" in source.others for source in sources):
        numbers = np.array([as_array(source.others["pair_id"]).flat[0] for source in sources])
        if data.keeps_neighbours_together and np.array_equal(numbers[::2], numbers[1::2]):
            target = replace(target, paired=True, division=replace(target.division, together=2, stratified=False))
        elif len(np.unique(numbers)) < len(numbers):  # a model that learns one graph of a pair gets the other wrong
            fault = "its pair_id shows pairs that are parted: keep the graphs of each pair together, as 2i and 2i + 1"
    return replace(data, target=target, untrainable=fault)


def _items(source: Any) -> list[Any]:
    if is_networkx(source) or hasattr(source, "ndata") or isinstance(source, str):
        raise ExpgenError(f"expected a path, or a list or dataset of graphs, not one {type(source).__name__}")
    try:
        items = source if type(source) is list else mapped_in_random_order(source.__getitem__, range(len(source)))
    except (TypeError, KeyError, AttributeError):
        raise ExpgenError(f"expected a path, or a list or dataset of graphs, not {type(source).__name__}") from None
    if not items:
        raise ExpgenError("the dataset, or one of its splits, holds no graphs")
    return items


def _own_splits(source: Any, size: int) -> Parts:
    splits = {}
    with suppress(AttributeError, ExpgenError):  # it has no such splits
        splits = {name: np.asarray(rows, np.int64) for name, rows in source.get_idx_split().items() if len(rows)}
    # A subset may have kept its parent's table, and the splits may be of nodes.
    covers_all = sorted(row for rows in splits.values() for row in rows.tolist()) == list(range(size))
    return splits if covers_all else {}


def _digest(parsed: Parsed) -> str:
    labels = parsed.labels
    digest = hashlib.sha256(content_digest("graphs", [(ALL, [parsed.graphs])], parsed.legend).encode())
    digest.update(repr(labels and labels.table.tolist()).encode())
    if labels and labels.links:
        digest.update(repr(labels.links.ends.tolist()).encode())
    if labels and labels.certified is not None:
        digest.update(repr(labels.certified.tolist()).encode())
    return digest.hexdigest()

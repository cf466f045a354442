"""The on-disk cache of `pre_filter` and `pre_transform` results.

The cache holds only what loads with `weights_only=True`, and loading it never imports anything that the file names. The
file ends with the SHA-256 of its other bytes.
"""

import hashlib
import io
import pickle
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

import numpy as np
import torch
from filelock import FileLock
from torch_geometric.data import Data
from torch_geometric.data.data import DataEdgeAttr, DataTensorAttr
from torch_geometric.data.storage import GlobalStorage

from expgen.pyg.link_data import LinkData, LinkStorage
from expgen.support.files import write_atomically

Processed = tuple[list[int], list[Any]]
"""The positions of the graphs that were kept, and their transformed forms."""


_DATA_FIELDS = frozenset(vars(Data()))


class _UnstorableError(Exception):
    pass


def cached(path: Path, compute: Callable[[], Processed], sample: Callable[[int], Any], reload: bool) -> Processed:
    """Load the results, or compute and store them.

    `sample` transforms one graph, in case a `Data` subclass comes to exist only when the transform runs.
    """
    found = None if reload else _load(path, sample)
    if found:
        return found
    with ExitStack() as stack:
        with suppress(OSError):  # a read-only folder: reported below, when saving fails
            path.parent.mkdir(exist_ok=True)
            stack.enter_context(FileLock(path.with_suffix(".lock")))
        found = None if reload else _load(path, sample)
        if found:  # another process computed it meanwhile
            return found
        result = compute()
        try:
            write_atomically(path, _to_bytes(result))
        except (OSError, _UnstorableError) as error:
            warnings.warn(f"the pre_transform result is not cached, and will be recomputed: {error}", stacklevel=5)
        return result


def _class_name(kind: type) -> str:
    return f"{kind.__module__}:{kind.__qualname__}"


def _data_classes(kind: Any = Data) -> Iterator[type]:
    yield kind
    for subclass in kind.__subclasses__():
        yield from _data_classes(subclass)


def _allowing_harmless_classes() -> Any:
    """Let `torch.load` rebuild NumPy's numbers and graphs within graphs, beside tensors and plain containers."""
    numbers = [type(np.dtype(code)) for code in "?bBhHiIlLqQefd"]
    arrays = [np.ndarray, np.dtype, np.zeros(0).__reduce__()[0], np.int64(0).__reduce__()[0]]
    harmless: list[Any] = [*numbers, *arrays, Data, DataEdgeAttr, DataTensorAttr, GlobalStorage, LinkData, LinkStorage]
    # At its end, the context removes all that it was given, also what the user's program had allowed before.
    allowed = torch.serialization.get_safe_globals()
    return torch.serialization.safe_globals([entry for entry in harmless if entry not in allowed])


def _to_bytes(result: Processed) -> bytes:
    kept, items = result
    file = io.BytesIO()
    try:
        torch.save({"kept": kept, "entries": list(map(_entry_of, items))}, file)
    except (pickle.PicklingError, AttributeError, TypeError) as error:
        raise _UnstorableError(error) from None
    with _allowing_harmless_classes():
        unsafe = torch.serialization.get_unsafe_globals_in_checkpoint(io.BytesIO(file.getvalue()))
    if unsafe:
        raise _UnstorableError(f"a {unsafe[0].rpartition('.')[2]} cannot be stored safely")
    return file.getvalue() + hashlib.sha256(file.getbuffer()).digest()


def _entry_of(item: Any) -> tuple[str | None, Any, dict[str, Any]]:
    """Store a graph's class by name, so that loading never has to import it."""
    if not isinstance(item, Data):
        return None, item, {}
    own = {key: value for key, value in vars(item).items() if key not in _DATA_FIELDS}
    return _class_name(type(item)), item.to_dict(), own


def _load(path: Path, sample: Callable[[int], Any]) -> Processed | None:
    """Load the cached results, or return None if the file is absent or damaged."""
    try:
        content = path.read_bytes()
        if hashlib.sha256(content[:-32]).digest() != content[-32:]:
            return None
        with _allowing_harmless_classes():
            stored = torch.load(io.BytesIO(content[:-32]), weights_only=True)
        kept, entries = stored["kept"], stored["entries"]
        if not {name for name, _, _ in entries} <= {None, *map(_class_name, _data_classes())}:
            sample(kept[0])
        classes = {_class_name(kind): kind for kind in _data_classes()}
        return kept, [values if name is None else _graph(classes[name], values, own) for name, values, own in entries]
    except (OSError, RuntimeError, EOFError, LookupError, TypeError, ValueError, pickle.UnpicklingError):
        return None


def _graph(kind: Any, values: dict[str, Any], own: dict[str, Any]) -> Data:
    graph = kind.__new__(kind)  # a subclass's constructor may need arguments
    (LinkData if issubclass(kind, LinkData) else Data).__init__(graph, **values)
    vars(graph).update(own)
    return graph

"""The on-disk cache of `pre_filter` and `pre_transform` results.

The cache holds only what loads with `weights_only=True`, and loading it never imports anything that the file names. The
file ends with the SHA-256 of its other bytes.
"""

import hashlib
import io
import math
import pickle
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

import numpy as np
import torch
from filelock import FileLock
from torch_geometric.data import Data

from expgen.support.files import write_atomically

Processed = tuple[list[int], list[Any]]
"""The positions of the graphs that were kept, and their transformed forms."""


class _UnstorableError(Exception):
    pass


def cached(path: Path, compute: Callable[[], Processed], sample: Callable[[int], Any], reload: bool) -> Processed:
    """Load the results, or compute and store them.

    `sample` transforms one graph, in case a `Data` subclass comes to exist only when the transform runs.
    """
    if not reload and (found := _load(path, sample)):
        return found
    with ExitStack() as stack:
        with suppress(OSError):  # a read-only folder: reported below, when saving fails
            path.parent.mkdir(exist_ok=True)
            stack.enter_context(FileLock(path.with_suffix(".lock")))
        if not reload and (found := _load(path, sample)):  # another process computed it meanwhile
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


def _to_bytes(result: Processed) -> bytes:
    """Pack the tensors into one buffer for each type.

    With plain `torch.save`, 6,000 graphs take twice as long to load.
    """
    buffers: dict[str, list[torch.Tensor]] = defaultdict(list)
    filled: dict[str, int] = defaultdict(int)

    def packed(value: Any) -> Any:
        if value is None or type(value) in (bool, int, float, str):
            return value
        if type(value) is torch.Tensor and value.layout == torch.strided:
            name = str(value.dtype)
            buffers[name].append(value.detach().cpu().reshape(-1))
            filled[name] += value.numel()
            return "tensor", name, filled[name] - value.numel(), list(value.shape)
        if type(value) is torch.Tensor:
            return "sparse", value
        if isinstance(value, np.ndarray | np.generic) and value.dtype.kind in "bif":
            return "array" if isinstance(value, np.ndarray) else "scalar", packed(torch.tensor(np.array(value)))
        if type(value) in (list, tuple):
            return type(value).__name__, [packed(item) for item in value]
        if type(value) is dict:
            return "dict", [(packed(key), packed(item)) for key, item in value.items()]
        if isinstance(value, Data):
            extras = {key: item for key, item in vars(value).items() if key not in vars(blank)}
            return "data", _class_name(type(value)), packed(value.to_dict()), packed(extras)
        raise _UnstorableError(f"a {type(value).__name__} cannot be stored safely")

    blank = Data()
    items = [packed(item) for item in result[1]]
    file = io.BytesIO()
    torch.save({"kept": result[0], "items": items, "buffers": {k: torch.cat(v) for k, v in buffers.items()}}, file)
    return file.getvalue() + hashlib.sha256(file.getbuffer()).digest()


def _load(path: Path, sample: Callable[[int], Any]) -> Processed | None:
    """Load the cached results, or return None if the file is absent or damaged."""
    classes: dict[str, Any] = {_class_name(kind): kind for kind in _data_classes()}

    def unpacked(entry: Any) -> Any:
        if not isinstance(entry, tuple):
            return entry
        tag, first, *rest = entry
        if tag == "tensor":
            start, shape = rest
            return stored["buffers"][first][start : start + math.prod(shape)].reshape(shape).clone()
        if tag == "data":
            if first not in classes:
                sample(stored["kept"][0])
                classes.update({_class_name(kind): kind for kind in _data_classes()})
            data = classes[first].__new__(classes[first])
            Data.__init__(data, **unpacked(rest[0]))
            vars(data).update(unpacked(rest[1]))
            return data
        if tag in ("array", "scalar"):
            array = unpacked(first).numpy()
            return array if tag == "array" else array[()]
        if tag == "dict":
            return {unpacked(key): unpacked(item) for key, item in first}
        return first if tag == "sparse" else {"list": list, "tuple": tuple}[tag](map(unpacked, first))

    try:
        content = path.read_bytes()
        if hashlib.sha256(content[:-32]).digest() != content[-32:]:
            return None
        stored = torch.load(io.BytesIO(content[:-32]), weights_only=True)
        return stored["kept"], [unpacked(item) for item in stored["items"]]
    except (OSError, RuntimeError, EOFError, LookupError, TypeError, ValueError, pickle.UnpicklingError):
        return None

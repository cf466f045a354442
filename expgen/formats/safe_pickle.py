"""Reading a pickle of PyG graphs or NumPy arrays as plain data.

Every name that such a file may use is mapped to an inert stand-in, so none of its code runs, and neither
torch nor PyG is imported. Even torch's storage loader is replaced, because it unpickles again.
"""

import io
import math
import pickle
import pickletools
from typing import Any

import numpy as np

from expgen.formats.source import FormatError
from expgen.support.arrays import Array

_STORAGE_TYPES = {"Long": "<i8", "Int": "<i4", "Short": "<i2", "Char": "i1", "Byte": "u1", "Bool": "u1"}
_STORAGE_TYPES |= {"Float": "<f4", "Double": "<f8"}
_RECORDS = {
    "torch_geometric.data.data.Data",
    "torch_geometric.data.data.DataEdgeAttr",
    "torch_geometric.data.data.DataTensorAttr",
    "torch_geometric.data.storage.GlobalStorage",
}


class Record:
    """Stands in for a PyG or NumPy object, and only keeps its state."""

    state: Any = None

    def __setstate__(self, state: Any) -> None:
        self.state = state


def load(data: bytes) -> Any:
    try:
        return _load_next(io.BytesIO(data))
    except FormatError:
        raise
    except Exception as error:  # a damaged pickle can raise nearly anything
        raise FormatError(f"the pickle is damaged or cut short ({type(error).__name__})") from None


def with_arrays(value: Any) -> Any:
    """Turn the stand-ins that `load` gave into real values: arrays for numbers, and lists for arrays of objects."""
    if isinstance(value, dict):
        return {key: with_arrays(part) for key, part in value.items()}
    if isinstance(value, list):
        return list(map(with_arrays, value))
    _, shape, dtype, by_column, content = value.state
    if isinstance(content, list):
        return with_arrays(content if shape else content[0])
    return np.frombuffer(content, dtype.state[1] + dtype.code).reshape(shape, order="F" if by_column else "C")


def _load_next(file: io.BytesIO) -> Any:
    # A dry run refuses lengths and memo slots that the file cannot back, before memory is set aside for them.
    start, size = file.tell(), len(file.getbuffer())
    for operation, argument, _ in pickletools.genops(file):
        if operation.name in ("LONG_BINPUT", "PUT", "FRAME") and argument is not None and argument > size:
            raise ValueError("out of range")
    body = io.BytesIO(file.getbuffer()[start : file.tell()])
    return _Unpickler(body).load()


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        # Each stand-in is a fresh object, since a pickle can set attributes on whatever it is given.
        path = f"{module}.{name}"
        if path in _RECORDS:
            return type("Record", (Record,), {})
        if path in ("numpy.ndarray", "numpy.dtype", "numpy.core.multiarray._reconstruct"):
            return lambda code, *_: type("Record", (Record,), {"code": code})()
        if path == "collections.OrderedDict":
            return lambda: {}
        if path == "torch._utils._rebuild_tensor_v2":
            return lambda *arguments: _tensor(*arguments[:4])
        if path == "torch.storage._load_from_bytes":
            return lambda data: _storage(data)
        if path == "_codecs.encode":  # how protocol 2 writes bytes
            return lambda text, _: str.encode(text, "latin-1")
        if module == "torch" and name.endswith("Storage") and name.removesuffix("Storage") in _STORAGE_TYPES:
            return _STORAGE_TYPES[name.removesuffix("Storage")]
        raise FormatError(f"the pickle names {path[:80]!r}, which is no part of a graph dataset; it was not run")

    def persistent_load(self, pid: Any) -> Any:
        return pid


def _storage(data: bytes) -> Array:
    """Read a storage in torch's legacy layout.

    That layout has five pickles, of which the fourth gives the type. A count follows, and then the values.
    """
    file = io.BytesIO(data)
    records = [_load_next(file) for _ in range(5)]
    if records[3][1] not in _STORAGE_TYPES.values():
        raise ValueError("unknown storage")
    return np.frombuffer(data, records[3][1], int.from_bytes(file.read(8), "little"), file.tell())


def _tensor(storage: Array, offset: int, shape: tuple[int, ...], strides: tuple[int, ...]) -> Array:
    if min(shape, default=0) < 0 or max(math.prod(shape), *shape, 0) > max(len(storage), 2):
        raise ValueError("a tensor is larger than its storage")
    positions = np.array(offset, np.int64)
    for length, stride in zip(shape, strides, strict=True):
        positions = positions[..., None] + np.arange(length) * stride
    return np.asarray(storage[positions])

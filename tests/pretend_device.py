"""A pretend accelerator, on which the tests of devices run where there is no GPU.

Its tensors are ordinary CPU tensors whose storage is marked. They report the device, refuse to mix with unmarked
tensors or to become NumPy arrays, and add up the terms of a scatter in a changing order, as CUDA does.
"""

import random
import weakref
from contextlib import contextmanager

import pytest
import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves

CPU = torch.device("cpu")
MAY_MIX = {"copy_", "__getitem__", "__setitem__", "_has_compatible_shallow_copy_type", "type_as"}


class PretendDevice(TorchFunctionMode):
    def __init__(self, kind):
        super().__init__()
        self.device = torch.device(kind, 0)
        self.products = set()  # whether TF32 was allowed, and the type, in each product on the device
        self._storages = weakref.WeakSet()
        self._order = random.Random(0)

    def holds(self, tensor):
        is_plain = (
            not isinstance(tensor, torch.nn.parameter.UninitializedTensorMixin) and tensor.layout == torch.strided
        )
        return is_plain and tensor.untyped_storage() in self._storages

    def _marked(self, result):
        for tensor in tree_leaves(result):
            if isinstance(tensor, Tensor) and tensor.layout == torch.strided:
                if self.device.type == "mps" and tensor.dtype == torch.float64:
                    raise TypeError("Cannot convert a MPS Tensor to float64")
                self._storages.add(tensor.untyped_storage())
        return result

    def __torch_function__(self, func, types, args=(), kwargs=None):
        kwargs, name = dict(kwargs or {}), getattr(func, "__name__", "")
        if name == "__get__":
            return self._attribute(func, args[0])
        if name in ("to", "cuda", "cpu"):
            return self._moved(name, args[0], args[1:], kwargs)
        if name in ("__set__", "_parse_to", "backward", "grad"):
            return self._with_gradients(name, func(*args, **kwargs), args)
        if kwargs.get("device") is not None:
            wanted, kwargs["device"] = torch.device(kwargs["device"]), CPU
            result = func(*args, **kwargs)
            return result if wanted == CPU else self._marked(result.clone())

        tensors = [leaf for leaf in tree_leaves((args, kwargs)) if isinstance(leaf, Tensor)]
        here = [tensor for tensor in tensors if self.holds(tensor)]
        if not here:
            return func(*args, **kwargs)
        if self.device.type == "mps" and name in ("linalg_eigh", "linalg_qr"):
            raise NotImplementedError(f"{name} is not currently implemented for the MPS device")
        if name in ("numpy", "__array__"):
            raise TypeError(f"can't convert {self.device} device type tensor to numpy")
        if name not in MAY_MIX and any(tensor.dim() and not self.holds(tensor) for tensor in tensors):
            raise RuntimeError(f"Expected all tensors to be on the same device, but found {self.device} and cpu")
        if name == "__getitem__" and not self.holds(args[0]):
            raise RuntimeError("indices should be either on cpu or on the same device as the indexed tensor")
        if name == "linear":
            self.products.add((torch.backends.cuda.matmul.allow_tf32, torch.is_grad_enabled(), args[0].dtype))
        if name == "scatter_add_" and args[1] == 0:
            order = torch.tensor(self._order.sample(range(len(args[2])), len(args[2])), dtype=torch.long)
            args = (*args[:2], args[2][order], args[3][order])
        result = func(*args, **kwargs)
        return result if name == "copy_" else self._marked(result)

    def _attribute(self, getter, tensor):
        name, value = getter.__self__.__name__, getter(tensor)
        if not self.holds(tensor):
            return value
        own = {"device": self.device, "is_cpu": False, "is_cuda": self.device.type == "cuda"}
        return own[name] if name in own else self._marked(value)

    def _with_gradients(self, name, result, args):
        return self._marked(result) if name == "grad" and any(map(self.holds, tree_leaves(args[:2]))) else result

    def _moved(self, name, tensor, args, kwargs):
        dtype, is_here = kwargs.get("dtype"), {"cuda": True, "cpu": False}.get(name, self.holds(tensor))
        for value in (*args, kwargs.get("device")) if name == "to" else ():
            if isinstance(value, Tensor):
                dtype, is_here = value.dtype, self.holds(value)
            elif isinstance(value, torch.dtype):
                dtype = value
            elif isinstance(value, str | torch.device):
                is_here = torch.device(value) != CPU
        result = tensor.to(dtype or tensor.dtype, copy=is_here != self.holds(tensor) or kwargs.get("copy", False))
        return self._marked(result) if is_here else result


@contextmanager
def pretending(kind):
    with pytest.MonkeyPatch.context() as patch:
        if kind == "cuda":
            patch.setattr(torch.cuda, "is_available", lambda: True)
            patch.setattr(torch.cuda, "device_count", lambda: 0)  # so that nobody asks for its generator
            patch.setattr(torch.cuda, "_lazy_init", lambda: None)
            patch.setattr(torch.cuda, "is_current_stream_capturing", lambda: False)
        with PretendDevice(kind) as device:
            yield device

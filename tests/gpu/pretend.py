"""A CPU tensor that follows the rules of a CUDA one, and counts what is copied to the host."""

from unittest import mock

import torch
from torch.utils._pytree import tree_leaves

from rocsweep.data import containers

_WAITING = {"cpu", "numpy", "tolist", "item", "nonzero", "unique", "__bool__", "__int__", "__float__"}


def without_copying(function, *arguments, **options):
    """The function's result, which the host must not have worked out from a copy of the rows."""
    with mock.patch("rocsweep.data.containers._READERS", containers._READERS | {"torch": _read_host_tensor}):
        return function(*arguments, **options)


def _read_host_tensor(data, name):
    assert not data.is_cuda, f"{name} was copied to the host."
    return containers._read_torch(data, name)


class Pretend(torch.Tensor):
    is_cuda = True
    copied = 0  # values, over all such tensors
    waits = 0  # the times that the host had to wait for the device

    @classmethod
    def __torch_function__(cls, function, types, args=(), kwargs=None):
        name = getattr(function, "__name__", "")
        if name == "__array__" or (name == "numpy" and not (kwargs or {}).get("force")):
            raise TypeError("can't convert a device's tensor to NumPy")
        if any(type(leaf) is torch.Tensor and leaf.ndim for leaf in tree_leaves((args, kwargs))):
            raise RuntimeError(f"{name} expected all tensors to be on the same device")
        Pretend.waits += name in _WAITING
        if name in ("cpu", "numpy", "tolist"):
            Pretend.copied += args[0].numel()
            with torch._C.DisableTorchFunctionSubclass():
                return function(args[0].clone(), *args[1:], **(kwargs or {}))
        return super().__torch_function__(function, types, args, kwargs)

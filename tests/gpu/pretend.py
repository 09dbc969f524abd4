"""A CPU tensor that follows the rules of a CUDA one, and counts what is copied to the host."""

import torch
from torch.utils._pytree import tree_leaves


class Pretend(torch.Tensor):
    is_cuda = True
    copied = 0  # values, over all such tensors

    @classmethod
    def __torch_function__(cls, function, types, args=(), kwargs=None):
        name = getattr(function, "__name__", "")
        if name == "__array__" or (name == "numpy" and not (kwargs or {}).get("force")):
            raise TypeError("can't convert a device's tensor to NumPy")
        if any(type(leaf) is torch.Tensor and leaf.ndim for leaf in tree_leaves((args, kwargs))):
            raise RuntimeError(f"{name} expected all tensors to be on the same device")
        if name in ("cpu", "numpy", "tolist"):
            Pretend.copied += args[0].numel()
            with torch._C.DisableTorchFunctionSubclass():
                return function(args[0].clone(), *args[1:], **(kwargs or {}))
        return super().__torch_function__(function, types, args, kwargs)

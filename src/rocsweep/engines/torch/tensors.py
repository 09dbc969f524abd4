"""What the device takes, and what it leaves to the host.

The device raises no error of its own. Whatever is small, unusual or invalid goes to the host, which computes it or
says what is wrong with it.
"""

from typing import Any, NamedTuple

import torch
from torch import Tensor

from rocsweep.data.numbers import MAX_OBSERVATIONS

# Below this, a few dozen kernel launches and waits are expected to cost more than the copy and the host's work.
MIN_ROWS = 1 << 18
_MAX_ROWS = 2**31 - 1  # the most that every release of PyTorch sorts on CUDA
# Within this range, no product of two sums of weights overflows or underflows.
_WEIGHTS = (1e-100, 1e100)
# PyTorch has few operations on the wider unsigned integers.
_DTYPES = frozenset(
    {torch.bool, torch.uint8, torch.int8, torch.int16, torch.int32, torch.int64}
    | {torch.float16, torch.bfloat16, torch.float32, torch.float64}
)


class LeftToHost(Exception):
    """The host should get a copy of the data."""


TO_HOST = (LeftToHost, torch.cuda.OutOfMemoryError)


def require(condition: Any) -> None:
    if not condition:
        raise LeftToHost


def read_tensor(data: Any, like: Any, *, matrix: bool = False) -> Tensor:
    """A vector, or perhaps a matrix, with no NaN, on the device of `like` and with as many rows."""
    require(isinstance(data, Tensor) and isinstance(like, Tensor) and data.device == like.device)
    require(data.layout == torch.strided and data.dtype in _DTYPES and data.ndim in (1, 2) and data.numel() > 0)
    require(data.shape[:1] == like.shape[:1] and MIN_ROWS <= len(data) <= _MAX_ROWS)
    tensor: Tensor = data.detach()
    if tensor.shape[1:] == (1,):
        tensor = tensor[:, 0]
    require(matrix or tensor.ndim == 1)
    require(not (tensor.is_floating_point() and tensor.max().isnan()))
    return tensor


def comparable(values: Tensor) -> Tensor:
    """The same values, contiguous, in a dtype that can be sorted and searched on every device."""
    if values.dtype in (torch.float16, torch.bfloat16):
        values = values.float()
    return (values.view(torch.uint8) if values.dtype == torch.bool else values).contiguous()


class DeviceWeighting(NamedTuple):
    """As on the host: float64, and None stands for all ones."""

    weights: Tensor | None = None
    counts: Tensor | None = None
    totals: Tensor | None = None

    def take(self, rows: Tensor | slice) -> "DeviceWeighting":
        return DeviceWeighting(*(None if values is None else values[rows] for values in self))

    def amounts(self, like: Tensor) -> list[Tensor]:
        """Each row's observations, and with sample weights its total weight and its sum of squared weights."""
        counts = like.new_ones((), dtype=torch.float64).expand(len(like)) if self.counts is None else self.counts
        return [counts] if self.weights is None else [counts, counts * self.weights, counts * self.weights**2]


def read_weighting(like: Any, sample_weight: Any, counts: Any) -> DeviceWeighting:
    weights, repeats = (None if data is None else read_tensor(data, like).double() for data in (sample_weight, counts))
    given = [values for values in (weights, repeats) if values is not None]
    if not given:
        return DeviceWeighting()
    require(all(values.min() >= 0 for values in given))
    if repeats is not None:
        require(repeats.sum() < MAX_OBSERVATIONS and (repeats == repeats.floor()).all())
    totals = given[0] if len(given) == 1 else given[0] * given[1]
    require(0 < totals.sum() < _WEIGHTS[1] and ((totals == 0) | (totals > _WEIGHTS[0])).all())
    return DeviceWeighting(weights, repeats, totals)

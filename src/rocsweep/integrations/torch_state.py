"""An accumulator as a state of a torchmetrics metric.

`Running` and compute groups move states between metrics by reference, and expect lists of tensors. Packing the
accumulator into a tensor at each update would take quadratic time, so the list holds it as it is.
"""

from dataclasses import dataclass
from typing import Any, Self

import torch
from torch import Tensor

from rocsweep.streaming.files import load


@dataclass(eq=False)
class SharedAccumulator:
    """It has the few members of a tensor that torchmetrics uses on a state, and always stays on the CPU."""

    accumulator: Any
    options: bytes  # an empty accumulator with the same options, packed
    successor: "SharedAccumulator | None" = None  # set by the first metric of a compute group to see a `forward`

    @property
    def shape(self) -> object:
        """Equal to no other, so that a collection never groups two metrics of its own accord."""
        return object()

    def to(self, *_arguments: Any, **_options: Any) -> Self:
        return self

    cpu = cuda = type = to

    def is_floating_point(self) -> bool:
        return False

    is_complex = is_floating_point


def has_data(accumulator: Any) -> bool:
    return bool(accumulator.n or accumulator._totals.dropped)


def packed(accumulator: Any) -> Tensor:
    return torch.frombuffer(bytearray(accumulator.to_bytes()), dtype=torch.uint8)


def unpacked(tensor: Tensor) -> Any:
    return load(tensor.cpu().numpy().tobytes())


def merged(accumulators: list[Any]) -> Any:
    """Into the first that has data. One with none may have been made before the classes were known."""
    whole, *others = [one for one in accumulators if has_data(one)] or accumulators[:1]
    for other in others:
        whole.merge(other)
    return whole

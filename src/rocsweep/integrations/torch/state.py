"""Accumulators as a state of a torchmetrics metric.

`Running` and compute groups move states between metrics by reference, and expect lists of tensors. Packing the
accumulators into a tensor at each update would take quadratic time, so the list holds them as they are.
"""

import copy
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self, TypeAlias, TypeVar, cast

import torch
from torch import Tensor

# By their names in a checkpoint. While scores could be probabilities or logits, each reading has one.
Accumulators: TypeAlias = dict[str, Any]
ONLY = "accumulator"  # the name of one that serves every reading
Method = TypeVar("Method", bound=Callable[..., Any])


def outside_graphs(method: Method) -> Method:
    """Make `torch.compile` end its graph at this method, instead of tracing into NumPy and Numba."""
    return cast(Method, torch.compiler.disable(method))  # type: ignore[no-untyped-call]


@dataclass(eq=False)
class SharedState:
    """It has the few members of a tensor that torchmetrics uses on a state, and always stays on the CPU."""

    accumulators: Accumulators
    options: Hashable  # equal for metrics that keep the same things
    may_group: bool  # whether a collection may join it with an equal state of its own accord
    successor: "SharedState | None" = None  # set by the first metric of a compute group to see a `forward`

    dtype = torch.uint8

    @property
    def shape(self) -> object:
        return self.options if self.may_group else object()

    @classmethod
    def __torch_function__(cls, function: Any, _types: Any, states: Any = (), _options: Any = None) -> Any:
        """A collection groups two metrics if their states have one shape and are `allclose` after its first batch."""
        return _hold_the_same(*states) if function is torch.allclose else NotImplemented

    @outside_graphs
    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return replace(self, accumulators=copy.deepcopy(self.accumulators, memo), successor=None)

    def to(self, *_arguments: Any, **_options: Any) -> Self:
        return self

    cpu = cuda = type = to

    def is_floating_point(self) -> bool:
        return False

    is_complex = is_floating_point


@outside_graphs
def _hold_the_same(*states: SharedState) -> bool:
    first, second = ({name: one.to_bytes() for name, one in state.accumulators.items()} for state in states)
    return first == second


def has_data(accumulator: Any) -> bool:
    return any(accumulator._totals)


def packed(accumulator: Any) -> Tensor:
    return torch.frombuffer(bytearray(accumulator.to_bytes()), dtype=torch.uint8)


def merged(parts: Sequence[Accumulators]) -> Accumulators:
    """The readings that no part has ruled out, each merged into the first accumulator that has data.

    One with none may have been made before the classes were known.
    """
    whole = {}
    for name in parts[0]:
        if all(name in part for part in parts):
            whole[name], *others = [part[name] for part in parts if has_data(part[name])] or [parts[0][name]]
            for other in others:
                whole[name].merge(other)
    if not whole:
        raise ValueError(
            "preds were probabilities in some processes or batches, and lay outside [0, 1] in others. "
            'If they are all logits, pass score_type="logit".'
        )
    return whole

"""Sums of weights that stay accurate in whatever order the device adds them."""

from collections.abc import Callable

import torch
from torch import Tensor


def _accurately(add_up: Callable[[Tensor], Tensor], weights: Tensor, whole: bool) -> Tensor:
    """`add_up(weights)`, which may be a running or a scattered sum. Sums of `whole` numbers are exact as they are.

    Other weights are split in two. The coarse parts lie on a grid so wide that no sum of them is ever rounded, and
    what remains is too small for its rounding to show.
    """
    if whole:
        return add_up(weights)
    above_total = 2 * weights.sum(-1, keepdim=True)
    coarse = (weights + above_total).sub_(above_total)
    return add_up(coarse).add_(add_up(weights - coarse))


def sums_at(places: Tensor, weights: Tensor | None, size: int, *, whole: bool = False) -> Tensor:
    """Along the last axis, the weight at each of `size` places. None stands for all ones."""
    if weights is None:
        weights, whole = places.new_ones((), dtype=torch.float64).expand(places.shape), True
    return _accurately(
        lambda part: part.new_zeros((*part.shape[:-1], size)).scatter_add_(-1, places, part), weights, whole
    )


def running_sums(weights: Tensor, *, whole: bool) -> Tensor:
    """Along the last axis."""
    return _accurately(lambda part: part.cumsum(-1), weights, whole)


def moments(values: Tensor, weights: Tensor, squares: Tensor | None) -> Tensor:
    """Along the last axis, the fields of a `TermSums`, stacked. With no `squares` there is only the total."""
    values = values.where(weights > 0, 0.0)
    total = (values * weights).sum(-1)
    if squares is None:
        return total[None]
    size = squares.sum(-1)
    mean = ((values * squares).sum(-1) / size).where(size > 0, 0.0)
    return torch.stack([total, size, mean, (values - mean[..., None]).square_().mul_(squares).sum(-1)])

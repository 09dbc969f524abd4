"""Sums of masses that stay accurate in whatever order the device adds them."""

import math
from collections.abc import Callable

from torch import Tensor


def accurately(add_up: Callable[[Tensor], Tensor], masses: Tensor, *, whole: bool) -> Tensor:
    """`add_up(masses)`, which may be a running or a scattered sum. Sums of `whole` numbers are exact as they are.

    Other masses are split in two. The coarse parts lie on a grid so wide that no sum of them is ever rounded, and
    what remains is too small for its rounding to show.
    """
    if whole:
        return add_up(masses)
    above_total = math.ldexp(1.0, math.frexp(float(masses.sum()))[1])
    coarse = (masses + above_total).sub_(above_total)
    return add_up(coarse).add_(add_up(masses - coarse))


def sums_by(places: Tensor, masses: Tensor, size: int, *, whole: bool) -> Tensor:
    """The sum of the masses at each of `size` places, along the first axis."""

    def add_up(part: Tensor) -> Tensor:
        return part.new_zeros((size, *part.shape[1:])).index_add_(0, places, part)

    return accurately(add_up, masses, whole=whole)


def running_sums(masses: Tensor, *, whole: bool) -> Tensor:
    """Along each row of a matrix."""

    def add_up(part: Tensor) -> Tensor:
        # CUDA spreads one long scan over the whole card, but gives each row of a matrix a single block of threads.
        sums = part.flatten().cumsum(0).view(part.shape)
        sums[1:] -= sums[:-1, -1:].clone()
        return sums

    return accurately(add_up, masses, whole=whole)


def totals_by(places: Tensor, masses: Tensor | None, size: int) -> Tensor:
    """Counts of rows as int64, or sums of their masses."""
    return places.bincount(minlength=size) if masses is None else sums_by(places, masses, size, whole=False)

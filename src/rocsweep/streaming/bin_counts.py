"""What a `ThresholdCounter` holds: the counts of each class between each two thresholds."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from rocsweep.arrays import Floats, Ints
from rocsweep.kernels import sums
from rocsweep.streaming.batches import Familiar
from rocsweep.streaming.counter import CounterState


@dataclass
class BinCounts(CounterState):
    """Its table is by class, and by the number of thresholds below the score."""

    familiar: Familiar | None = None
    kernel_arguments: tuple[Any, ...] = ()  # those of `add_binned` that follow the rows


def cells_of_bins(counts: Floats, order: Ints, higher_is_positive: bool) -> Floats:
    """The four cells at each threshold. `order` is that which sorted the thresholds."""
    by_bin = counts.reshape(-1, *counts.shape[-2:]).swapaxes(0, 1)[::-1]
    above, below = _running(by_bin[..., ::-1])[..., -2::-1], _running(by_bin)[..., :-1]
    sides = [above, below] if higher_is_positive else [below, above]
    return np.concatenate(sides)[..., np.argsort(order)].reshape(4, -1)


def _running(by_bin: Floats) -> Floats:
    """The cumulative sums along the last axis."""
    running = np.empty(by_bin.shape)
    sums.running_sums(by_bin.flatten(), np.arange(0, by_bin.size + 1, by_bin.shape[-1]), running.reshape(-1))
    return running

"""Bootstrap replicates on the device. They are the host's, since they come from the same `Draw`.

The host says where each row's run of draws starts in a small table. The device reads the table and adds up.
"""

import threading
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from rocsweep import threads
from rocsweep.arrays import Floats
from rocsweep.engines.torch.gather import addends, summary_of, summed_needs, with_ranks
from rocsweep.engines.torch.ranking import SLOTS, View
from rocsweep.engines.torch.sums import sums_by
from rocsweep.inference.resampling.draws import Draw
from rocsweep.metrics.metric import Metric, needs_of
from rocsweep.summaries.summary import RANKS

MAX_DRAWS = 1 << 26  # rows times replicates at once, unless one replicate has more


class DeviceStatistic:
    """As `Engine.statistic` gives, for rows with no `counts` and metrics that need no tally."""

    def __init__(self, view: View, metrics: Sequence[Metric]) -> None:
        self.view, self.metrics, self.needs = view, metrics, needs_of(metrics)
        self.addends = None
        if summed_needs(self.needs):
            self.addends = torch.stack([part.double() for part in addends(view, self.needs, slice(None))])
        # The engine's threads take turns, which bounds the memory, and use the stream that the data was made on.
        self._turn = threading.Lock()
        self._stream = torch.cuda.current_stream(view.scores.device) if view.scores.device.type == "cuda" else None

    def __call__(self, draw: Draw) -> Floats:
        scores = self.view.scores
        with self._turn, torch.cuda.stream(self._stream):
            runs = scores.new_tensor(draw.pool, dtype=torch.uint8).unfold(0, draw.lanes, 1)
            starts = scores.new_tensor(draw.offsets(np.arange(len(scores))), dtype=torch.int64)
            slabs = threads.slices(draw.lanes, max(MAX_DRAWS // len(scores), 1))
            return np.concatenate([self._values(runs[:, lanes][starts]) for lanes in slabs], axis=-1)[:, None]

    def _values(self, times: Tensor) -> Floats:
        """By metric and replicate, from how often each row is drawn in each replicate."""
        view, weights = self.view, self.view.weighting.weights
        masses, summary = times.int() if weights is None else times * weights[:, None], None
        if self.addends is not None:
            summary = summary_of(view.spec, self.needs, (self.addends @ masses.double()).cpu().numpy())
        if self.needs & RANKS:
            table = sums_by(view.row_slots, masses, len(SLOTS) * view.steps, whole=view.whole)
            by_replicate = table.T.contiguous().double().view(-1, len(SLOTS), view.steps)
            summary = with_ranks(summary, view, self.needs, by_replicate)
        assert summary is not None
        values = np.array([metric.of(summary) for metric in self.metrics])
        if any(scales_with_n := [metric.definition.scales_with_n for metric in self.metrics]):
            values[scales_with_n] *= len(times) / times.sum(0).cpu().numpy()  # Poisson draws let the sample's size vary
        return values

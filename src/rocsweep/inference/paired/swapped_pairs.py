"""Permutations of a metric that is a straight line in the ordered pairs, as AUC is.

With a coin w for each row of either model, the two halves' pairs differ by the sum over pairs of
w_i w_j - (1 - w_i)(1 - w_j), which is (w_i - 1/2) + (w_j - 1/2). So the difference is a plain sum over the rows.
"""

import numpy as np

from rocsweep.arrays import Floats
from rocsweep.data.dataset import BinaryDataset
from rocsweep.engines.memory import MemoryEngine
from rocsweep.kernels.influence import pooled_placements
from rocsweep.metrics.metric import Metric
from rocsweep.sorting.tally import RankSums
from rocsweep.summaries.summary import Summary
from rocsweep.summaries.sums import WeightSums


def swap_effects(a: MemoryEngine, b: MemoryEngine, metric: Metric) -> Floats | None:
    """What each row, for a unit of weight, adds to the difference if it stays and takes from it if it is swapped.

    None if the metric is not such a line.
    """
    if metric.needs != {"pairs"} or not isinstance(a.dataset, BinaryDataset):
        return None
    orders = a.ordering(), b.ordering()
    totals = np.array(orders[0].tally.totals[::-1])
    areas = np.array([0, 0.3, 0.5, 1])
    classes, ranks = WeightSums(totals.repeat(4, axis=1)), RankSums(areas, np.ones(4), np.zeros(4))
    values = metric.of(Summary(a.plan.spec, classes, ranks=ranks))
    slope = values[-1] - values[0]
    if (
        not totals.all()
        or not np.isfinite(values).all()
        or not np.allclose(values, values[0] + slope * areas, 1e-12, 0)
    ):
        return None
    sides = [(order.tally.depths, order.tally.positive, order.tally.negative) for order in orders]
    by_row = []
    for order, own, other in zip(orders, sides, sides[::-1], strict=True):
        placements = np.empty((2, len(own[0])))
        pooled_placements(*own, *other, slope / 2 / totals.prod(), placements)
        by_row.append(order.by_row(placements))
    return np.asarray(by_row[0] - by_row[1])

"""The heights of ROC and precision-recall curves at some points, for each of several weightings of one list."""

import numpy as np

from rocsweep.arrays import Floats
from rocsweep.kernels.curve_metrics import reaches
from rocsweep.kernels.jit import helper, kernel
from rocsweep.kernels.sums import threshold_counts


@helper
def _true_positive_rate(counts: Floats, fpr: float) -> float:
    """Along the straight lines between the points, and at the top of any upright one."""
    tp, fp, tn, size = counts[0], counts[1], counts[3], counts.shape[1]
    low, high = 0, size
    while low < high:  # for the first point that is past `fpr`
        middle = (low + high) // 2
        if reaches(tn[middle], fp[middle], 1 - fpr):
            low = middle + 1
        else:
            high = middle
    if low == size:
        return 1.0
    x, y = (fp[low - 1], tp[low - 1]) if low else (0.0, 0.0)
    along = min(max((fpr * fp[size - 1] - x) / (fp[low] - x), 0.0), 1.0) if fp[low] > x else 0.0
    return float((y + along * (tp[low] - y)) / tp[size - 1])


@helper
def _precision(counts: Floats, recall: float) -> float:
    """Where the recall is first reached."""
    tp, fp, fn = counts[0], counts[1], counts[2]
    low, high = 0, counts.shape[1] - 1
    while low < high:
        middle = (low + high) // 2
        if tp[middle] > 0 and reaches(tp[middle], fn[middle], recall):
            high = middle
        else:
            low = middle + 1
    return float(tp[low] / (tp[low] + fp[low]))


@kernel
def read_off(positive: Floats, negative: Floats, grid: Floats, is_roc: bool, counts: Floats, out: Floats) -> None:
    """Into `out[weighting, point]`, from weights by weighting and entry. `counts` is scratch, four by the entries."""
    for i in range(len(positive)):
        threshold_counts(positive[i], negative[i], (0.0, 0.0), (0.0, 0.0), counts)
        last = counts.shape[1] - 1
        for j in range(len(grid)):
            if counts[0, last] == 0 or (is_roc and counts[1, last] == 0):
                out[i, j] = np.nan
            else:
                out[i, j] = _true_positive_rate(counts, grid[j]) if is_roc else _precision(counts, grid[j])

"""The calibration curve."""

from collections.abc import Hashable
from typing import Any, Literal

import numpy as np

from rocsweep.arrays import Array, Data, Floats
from rocsweep.data import options
from rocsweep.data.rows import read_rows
from rocsweep.kernels.losses import bin_probabilities
from rocsweep.metrics.calibration_bins import uniform_edges
from rocsweep.summaries.confusion import sum_shares
from rocsweep.summaries.losses import raise_unsound

MAX_BINS = 10**7


def calibration_curve(
    y_true: Data,
    y_prob: Data,
    *,
    pos_label: Hashable = None,
    n_bins: int = 5,
    strategy: Literal["uniform", "quantile"] = "uniform",
) -> tuple[Floats, Floats]:
    """The share of positives and the mean probability in each bin that has rows.

    Bins are of equal width, or lie between quantiles of `y_prob`. A value on an edge goes to the bin below.

    >>> calibration_curve([0, 0, 1, 1], [0.25, 0.25, 0.25, 1.0], n_bins=2)
    (array([0.33333333, 1.        ]), array([0.25, 1.  ]))
    """
    n_bins = options.whole_number("n_bins", n_bins, 1, MAX_BINS)
    rows = read_rows(y_true, y_prob, pos_label, score_name="y_prob")
    edges = uniform_edges(n_bins)
    if options.one_of("strategy", strategy, ("uniform", "quantile")) == "quantile":
        edges = _quantiles(np.sort(rows.scores), edges)

    def count(share: slice, totals: Floats, errors: Any) -> bool:
        return bin_probabilities(rows.labels.mask(share), rows.scores[share], edges, totals, errors)

    totals = sum_shares(count, len(rows.scores), 3 * n_bins, True)
    if totals is None:
        raise_unsound(rows.source)
    positives, summed, sizes = totals[1::3], totals[2::3], totals[0::3] + totals[1::3]
    if np.count_nonzero(sizes) < n_bins:
        filled = sizes > 0
        positives, summed, sizes = positives[filled], summed[filled], sizes[filled]
    return positives / sizes, summed / sizes


def _quantiles(ordered: Array, levels: Floats) -> Floats:
    """Edges that cut the rows as NumPy's interpolated percentiles do, rounding included.

    These are the catalogue's quantile bins, but for that rounding and for data that repeat every row alike, and
    scikit-learn's values depend on both. `np.percentile` would select each edge afresh, which is slower than the sort.
    """
    places = (len(ordered) - 1) * (levels * 100 / 100)
    below = places.astype(np.int64)
    part = places - below
    low, high = ordered[below].astype(np.float64), ordered[np.minimum(below + 1, len(ordered) - 1)]
    with np.errstate(invalid="ignore", over="ignore"):  # the rows are yet to be checked
        return np.where(part < 0.5, low + (high - low) * part, high - (high - low) * (1 - part))

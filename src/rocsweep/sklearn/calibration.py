"""The calibration curve."""

from collections.abc import Hashable
from typing import Any, Literal

import numpy as np

from rocsweep.arrays import Data, Floats
from rocsweep.data import options
from rocsweep.data.numbers import read_quantities
from rocsweep.data.rows import read_rows
from rocsweep.kernels.losses import bin_probabilities
from rocsweep.metrics.calibration_bins import quantile_edges, uniform_edges
from rocsweep.summaries.confusion import sum_shares
from rocsweep.summaries.losses import raise_bad_probabilities

MAX_BINS = 10**7


def calibration_curve(
    y_true: Data,
    y_prob: Data,
    *,
    pos_label: Hashable = None,
    n_bins: int = 5,
    strategy: Literal["uniform", "quantile"] = "uniform",
) -> tuple[Floats, Floats]:
    """The share of positives against the mean probability, in bins of the probability.

    A value on an edge goes to the bin below, so tied values stay together. Rows count equally, and empty bins are
    left out.

    Parameters
    ----------
    y_true : array-like of shape (n,)
        The true labels, of two classes.
    y_prob : array-like of shape (n,)
        The probability of the positive class.
    pos_label : label, optional
        The positive class. It may be left out when the labels are 0 and 1, -1 and 1, or booleans.
    n_bins : int, default 5
        The number of bins, at most 10**7.
    strategy : {"uniform", "quantile"}, default "uniform"
        Bins of equal width over [0, 1], or between quantiles of `y_prob`.

    Returns
    -------
    prob_true : ndarray
        The share of positives in each bin.
    prob_pred : ndarray
        The mean probability in each bin.

    Examples
    --------
    >>> calibration_curve([0, 0, 1, 1], [0.25, 0.25, 0.25, 1.0], n_bins=2)
    (array([0.33333333, 1.        ]), array([0.25, 1.  ]))
    """
    n_bins = options.whole_number("n_bins", n_bins, 1, MAX_BINS)
    rows = read_rows(y_true, read_quantities(y_prob, "y_prob"), pos_label)
    uniform = options.one_of("strategy", strategy, ("uniform", "quantile")) == "uniform"
    edges = uniform_edges(n_bins) if uniform else quantile_edges(np.sort(rows.scores), n_bins)

    def count(share: slice, totals: Floats, errors: Any) -> bool:
        return bin_probabilities(rows.labels.mask(share), rows.scores[share], edges, totals, errors)

    totals = sum_shares(count, len(rows.scores), 3 * n_bins, True)
    if totals is None:
        raise_bad_probabilities(rows.source)
    positives, summed, sizes = totals[1::3], totals[2::3], totals[0::3] + totals[1::3]
    if np.count_nonzero(sizes) < n_bins:
        filled = sizes > 0
        positives, summed, sizes = positives[filled], summed[filled], sizes[filled]
    return positives / sizes, summed / sizes

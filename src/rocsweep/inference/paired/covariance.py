"""The variances of the differences between models, from each model's influences on the same rows."""

from collections.abc import Sequence

import numpy as np

from rocsweep import threads
from rocsweep.arrays import Floats, Ints
from rocsweep.inference.intervals.sizes import is_binary
from rocsweep.inference.variance import Variances
from rocsweep.metrics.measurement import Estimand
from rocsweep.summaries.sums import ignore_float_errors, squared_weights

_FEW_PAIRS = 3
_BLOCK = 1 << 12  # rows of every model that stay in the cache together
_CANCELLED = 1e-6  # a variance so much smaller than its terms is worked out again, from the difference itself


@ignore_float_errors()
def variances_of_differences(
    variances: Variances, estimand: Estimand, influences: Sequence[Floats], own: Floats, pairs: Ints
) -> Floats:
    """By pair and group. `own` is each model's variance, and the first two arguments are any one model's."""
    found, (a, b) = np.zeros((len(pairs), own.shape[1])), pairs.T
    if len(pairs) > _FEW_PAIRS and own.shape[1] == 1 and is_binary(estimand) and not variances.clustered:
        covariances = _correlations(variances, estimand, influences) * np.sqrt(own * own.T)
        found = own[a] + own[b] - 2 * covariances[a, b, None]
    for i in np.flatnonzero(~(found > _CANCELLED * (own[a] + own[b])).all(axis=1)):
        found[i] = variances.of_influences(estimand, [influences[a[i]] - influences[b[i]]])
    return found


def _correlations(variances: Variances, estimand: Estimand, influences: Sequence[Floats]) -> Floats:
    """Of independent rows of two classes, in one pass however many pairs there are."""
    dataset, centring, classes = variances.design.dataset, variances.centring(estimand), estimand.summary.classes
    positive, weighting = dataset.is_positive(0), dataset.weighting

    def visit(block: slice) -> Floats:
        """Products of the influences and the classes' marks, with the positives' share kept apart."""
        marks, part = positive[block], weighting.take(block)
        rows = np.array([*(one[block] for one in influences), ~marks, marks], np.float64)
        weighted = rows if part.total_weights is None else rows * part.total_weights
        squared = rows if (squares := squared_weights(part)) is None else rows * squares
        of_positives = squared.compress(marks, axis=1) @ rows.compress(marks, axis=1).T
        products = squared @ rows.T
        return np.array([products - of_positives, of_positives, products if weighted is rows else weighted @ rows.T])

    *by_class, sums = sum(threads.run(visit, threads.slices(len(dataset), _BLOCK), rows=len(dataset)), np.zeros(()))
    count = len(influences)
    centres = np.broadcast_to(centring.centres(sums[count:, :count], classes.weights), (2, count))
    centred = np.hstack([np.eye(count), -centres.T])
    corrections = centring.correction(np.asarray(classes.counts, np.float64)) if centring.two_sample else np.ones(2)
    scatter = centred @ np.tensordot(corrections.ravel(), by_class, 1) @ centred.T
    return np.asarray(scatter / np.sqrt(np.outer(scatter.diagonal(), scatter.diagonal())))

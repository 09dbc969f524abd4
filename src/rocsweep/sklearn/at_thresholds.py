"""A metric of hard predictions at every threshold of a score."""

import functools
from collections.abc import Callable, Hashable, Mapping
from typing import Any

import numpy as np

from rocsweep.arrays import Array, Data
from rocsweep.data.rows import Rows, read_rows
from rocsweep.sklearn import accuracy, agreement, areas, confusion, f_scores, losses, per_class
from rocsweep.sorting.ranges import TalliedRanges, order_rows
from rocsweep.subnormals import unwrapped
from rocsweep.summaries.confusion import Confusion
from rocsweep.summaries.threshold_counts import tabulate

# These take a `Confusion` with an axis of thresholds in place of the labels.
_OF_COUNTS = (
    accuracy.accuracy_score,
    accuracy.balanced_accuracy_score,
    agreement.class_likelihood_ratios,
    agreement.cohen_kappa_score,
    accuracy.hamming_loss,
    agreement.matthews_corrcoef,
    accuracy.zero_one_loss,
    confusion.confusion_matrix,
    confusion.multilabel_confusion_matrix,
    f_scores.f1_score,
    f_scores.fbeta_score,
    f_scores.jaccard_score,
    per_class.npv_score,
    f_scores.precision_recall_fscore_support,
    per_class.precision_score,
    per_class.recall_score,
    per_class.specificity_score,
)
# These read weights as repetition, so four weighted rows can stand for all of them.
_OF_WEIGHTED_ROWS = (
    areas.average_precision_score,
    areas.roc_auc_score,
    losses.brier_score_loss,
    losses.d2_brier_score,
    losses.d2_log_loss_score,
    losses.log_loss,
)
_CLASSES = np.array([0, 1])


def metric_at_thresholds(
    y_true: Data,
    y_score: Data,
    metric_func: Callable[..., Any],
    *,
    sample_weight: Data | None = None,
    metric_params: Mapping[str, Any] | None = None,
    pos_label: Hashable = None,
) -> tuple[Array, Array]:
    """A metric of predicted labels at each distinct score.

    Each value is `metric_func(y_true, y_score >= threshold, **metric_params)`, so tied scores are predicted alike.
    rocsweep's metrics, and partials of them, take one sweep in all. Any other function is called on all the rows at
    each threshold.

    Parameters
    ----------
    y_true : array-like of shape (n,)
        The true classes.
    y_score : array-like of shape (n,)
        Scores that are higher for the positive class. Ordered categories count as their ranks.
    metric_func : callable
        A function of the true and the predicted labels. It sees both as 0 and 1, where 1 is the positive class.
    sample_weight : array-like of shape (n,), optional
        The weight of each row, which `metric_func` must then take. Rows of zero weight are left out.
    metric_params : dict, optional
        Further keywords for `metric_func`.
    pos_label : label, optional
        The positive class. It may be left out when the labels are 0 and 1, -1 and 1, or booleans.

    Returns
    -------
    values : ndarray
        The results, with the thresholds as the first axis.
    thresholds : ndarray
        The distinct scores, from the highest down.

    Examples
    --------
    >>> from rocsweep import accuracy_score
    >>> metric_at_thresholds([0, 1, 0, 1], [0.1, 0.4, 0.4, 0.8], accuracy_score)
    (array([0.75, 0.75, 0.5 ]), array([0.8, 0.4, 0.1]))
    """
    if not callable(metric_func):
        raise TypeError(f"metric_func must be a function of y_true and y_pred, but is {metric_func!r}.")
    if metric_params is not None and not isinstance(metric_params, Mapping):
        raise TypeError(f"metric_params must be a dictionary of keywords or None, but is {metric_params!r}.")
    metric = functools.partial(metric_func, **(metric_params or {}))  # which also flattens a partial
    bound_weights = metric.keywords.pop("sample_weight", None)
    sample_weight = bound_weights if sample_weight is None else sample_weight
    rows = read_rows(y_true, y_score, pos_label, sample_weight)
    ranges = TalliedRanges(order_rows(rows).tally())
    thresholds = ranges.whole.scores
    function = unwrapped(metric.func)
    if metric.args or not any(function is ours for ours in _OF_COUNTS + _OF_WEIGHTED_ROWS):
        return _by_calls(metric, rows, thresholds), rows.source.restored(thresholds)
    tp, fp, fn, tn = tabulate(ranges, lambda cells, _: cells)
    cells = np.array([tn, fp, fn, tp], np.int64 if sample_weight is None else np.float64)
    if function in _OF_WEIGHTED_ROWS or (len(tp) == 1 and fp[0] == 0):
        values = np.array([_on_four_rows(metric, column) for column in cells.T])
    elif fp[-1] > 0:
        values = _swept(metric, cells)
    else:  # y_true is all positive, so the negative class is gone once every row is predicted positive
        values, last = _swept(metric, cells[:, :-1]), np.asarray([_on_four_rows(metric, cells[:, -1])])
        if last.shape[1:] != values.shape[1:]:
            raise ValueError(
                "metric_func must give one shape at every threshold, but y_true has one class, and no other is left "
                'at the lowest score. Pass metric_params={"labels": [0, 1]}.'
            )
        values = np.concatenate([values, last])
    return values, rows.source.restored(thresholds)


def _swept(metric: Callable[..., Any], cells: Array) -> Array:
    result = metric(Confusion(_CLASSES, cells.reshape(2, 2, -1)), None)
    if isinstance(result, tuple):
        result = np.array([np.full(cells.shape[1], None) if part is None else part for part in result])
    return np.ascontiguousarray(np.moveaxis(result, -1, 0))


def _on_four_rows(metric: Callable[..., Any], cells: Array) -> Any:
    occurring = np.flatnonzero(cells)
    return metric(occurring >> 1, occurring & 1, sample_weight=cells[occurring])


def _by_calls(metric: Callable[..., Any], rows: Rows, thresholds: Array) -> Array:
    positive, scores, weights = rows.whole()
    weighting = {}
    if weights is not None:
        kept = weights > 0
        positive, scores, weighting = positive[kept], scores[kept], {"sample_weight": weights[kept]}
    labels = positive.astype(np.int64)
    return np.asarray([metric(labels, (scores >= cut).astype(np.int32), **weighting) for cut in thresholds])

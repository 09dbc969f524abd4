"""Top-k accuracy."""

from collections.abc import Hashable

import numpy as np

from rocsweep import threads
from rocsweep.arrays import Array, Data, Mask
from rocsweep.data import options
from rocsweep.data.column import Column, require_same_length
from rocsweep.data.containers import read
from rocsweep.data.labels import read_binary_labels
from rocsweep.data.matrix import row_blocks
from rocsweep.data.numbers import read_numbers, read_quantities
from rocsweep.data.rows import read_weighting, rows_of
from rocsweep.data.score_spec import outside_unit
from rocsweep.data.targets import read_label_list
from rocsweep.kernels.losses import mark_top
from rocsweep.sklearn.columns import match_columns, positive_among
from rocsweep.undefined import warn


def top_k_accuracy_score(
    y_true: Data,
    y_score: Data,
    *,
    k: int = 2,
    normalize: bool = True,
    sample_weight: Data | None = None,
    labels: Data | None = None,
    pos_label: Hashable = None,
) -> float:
    """The share of the rows whose true class is among the `k` highest scores.

    Rows count by their weight, and a tie goes to the later class. A single column scores the positive class, which
    comes first above 0.5, or above 0 if some score is outside [0, 1].

    Parameters
    ----------
    y_true : array-like of shape (n,)
        The true classes.
    y_score : array-like of shape (n, n_classes) or (n,)
        A score for each class. Columns are the classes in sorted order, unless a data frame's headers name them.
    k : int, default 2
        How many classes count as predicted.
    normalize : bool, default True
        If False, give the total weight of those rows instead of their share.
    sample_weight : array-like of shape (n,), optional
        The weight of each row, which is not negative. A weight of 2 counts the row twice, and 0 leaves it out.
    labels : array-like, optional
        The class of each column, for when `y_true` lacks one. They must be in sorted order, unless the headers
        agree with them or `y_true` holds ordered categories.
    pos_label : label, optional
        The class that a single column describes. It may be left out when the labels are 0 and 1, -1 and 1, or
        booleans.

    Returns
    -------
    float
        The top-k accuracy, or that total.

    Examples
    --------
    >>> top_k_accuracy_score([0, 1, 2, 2], [[5, 3, 2], [5, 3, 2], [5, 3, 2], [1, 1, 8]], k=2)
    0.75
    """
    k = options.whole_number("k", k)
    truth, scores = read(y_true, "y_true"), read(y_score, "y_score")
    require_same_length(truth, scores)
    weights = read_weighting(truth, sample_weight, None).total_weights
    if scores.values.ndim == 1:
        if labels is not None:
            pos_label = positive_among(truth, read_label_list(labels), pos_label)
        classes, correct = 2, _correct_of_two(truth, read_quantities(scores, "y_score"), pos_label) | (k > 1)
    else:
        codes, scores = match_columns(truth, read_numbers(scores, "y_score"), labels, "raise")
        classes = scores.values.shape[1]
        correct = _in_top(codes, scores, min(k, classes))
    if k >= classes:
        warn(
            f"'k' ({k}) greater than or equal to 'n_classes' ({classes}) will result in a perfect score and is "
            "therefore meaningless."
        )
    right, total = (
        (np.count_nonzero(correct), len(correct)) if weights is None else ((weights * correct).sum(), weights.sum())
    )
    return float(right / total if options.flag("normalize", normalize) else right)


def _in_top(codes: Array, scores: Column, k: int) -> Mask:
    values, correct = scores.values, np.empty(len(codes), bool)
    blocks = row_blocks(values)
    if not all(threads.run(lambda b: mark_top(codes[b], values[b], k, correct[b]), blocks, rows=values.size)):
        scores.raise_missing()
    return correct


def _correct_of_two(truth: Column, scores: Column, pos_label: Hashable) -> Mask:
    positive, values, _ = rows_of(read_binary_labels(truth, pos_label), scores).whole()
    return (values > (0 if outside_unit(values) else 0.5)) == positive  # type: ignore[no-any-return]

"""The F-scores and the Jaccard index, which join precision and recall."""

from collections.abc import Collection, Hashable
from typing import Any

import numpy as np

from rocsweep.arrays import Data
from rocsweep.data import options
from rocsweep.metrics import counts
from rocsweep.sklearn.averaging import Average, Ratio, check_zero_division, count_for_average, score_ratio
from rocsweep.sklearn.counted import is_weighted, read_targets
from rocsweep.sklearn.per_class import PRECISION, RECALL
from rocsweep.sklearn.signatures import ZeroDivision, beta_score, ratio_score

F1 = Ratio("F-score", counts.f1, "true nor predicted")
_JACCARD = Ratio("Jaccard", counts.jaccard, "true or predicted")


def _f_score(beta: float) -> Ratio:
    beta = options.number("beta", beta, 0)
    # Past this, its square overflows the counts, and the score is the recall to the last bit.
    beta = beta if beta < 1e100 else np.inf
    lacking = PRECISION.lacking if beta == 0 else RECALL.lacking if beta == np.inf else F1.lacking
    return Ratio(F1.name, lambda cells: counts.fbeta(cells, beta), lacking)


@ratio_score
def f1_score(
    y_true: Data,
    y_pred: Data,
    *,
    labels: Data | None = None,
    pos_label: Hashable = 1,
    average: Average = "binary",
    sample_weight: Data | None = None,
    zero_division: ZeroDivision = "warn",
) -> Any:
    """The harmonic mean of precision and recall.

    This is `2 tp / (2 tp + fp + fn)`, also called the Dice coefficient. The counts are sums of `sample_weight`.

    Parameters
    ----------
    y_true : array-like of shape (n,), or indicator matrix of shape (n, n_labels)
        The true classes, or 0 and 1 for each label of multilabel data, dense or sparse.
    y_pred : array-like of shape (n,), or indicator matrix of shape (n, n_labels)
        The predictions, in the same form.
    labels : array-like, optional
        The classes to score, in order, or column numbers for multilabel data. By default, those that occur: sorted,
        or in the declared order of ordered categories. Not used with `average="binary"`.
    pos_label : label, default 1
        The class that `average="binary"` scores.
    average : {"binary", "micro", "macro", "weighted", "samples"} or None, default "binary"
        `"binary"` scores the class `pos_label` of two. None scores each class against the rest, `"macro"` is the
        mean of those, and `"weighted"` their mean by weight in `y_true`. `"micro"` sums the counts over the classes
        first. `"samples"` is the mean over the rows of multilabel data.
    sample_weight : array-like of shape (n,), optional
        The weight of each row, which is not negative. A weight of 2 counts the row twice, and 0 leaves it out.
    zero_division : "warn", 0, 1 or NaN, default "warn"
        The value of 0 / 0. `"warn"` gives 0 with a warning. NaN leaves the class out of an average.

    Returns
    -------
    float or ndarray
        One value, or one for each class if `average` is None.

    Examples
    --------
    >>> f1_score([0, 0, 1, 1, 1], [0, 1, 1, 0, 0])
    0.4
    """
    return score_ratio(F1, y_true, y_pred, labels, pos_label, average, sample_weight, zero_division)


@ratio_score
def jaccard_score(
    y_true: Data,
    y_pred: Data,
    *,
    labels: Data | None = None,
    pos_label: Hashable = 1,
    average: Average = "binary",
    sample_weight: Data | None = None,
    zero_division: ZeroDivision = "warn",
) -> Any:
    """The overlap of a class and its prediction, as a share of their union.

    This is `tp / (tp + fp + fn)`, also called intersection over union. The counts are sums of `sample_weight`.

    Parameters
    ----------
    y_true : array-like of shape (n,), or indicator matrix of shape (n, n_labels)
        The true classes, or 0 and 1 for each label of multilabel data, dense or sparse.
    y_pred : array-like of shape (n,), or indicator matrix of shape (n, n_labels)
        The predictions, in the same form.
    labels : array-like, optional
        The classes to score, in order, or column numbers for multilabel data. By default, those that occur: sorted,
        or in the declared order of ordered categories. Not used with `average="binary"`.
    pos_label : label, default 1
        The class that `average="binary"` scores.
    average : {"binary", "micro", "macro", "weighted", "samples"} or None, default "binary"
        `"binary"` scores the class `pos_label` of two. None scores each class against the rest, `"macro"` is the
        mean of those, and `"weighted"` their mean by weight in `y_true`. `"micro"` sums the counts over the classes
        first. `"samples"` is the mean over the rows of multilabel data.
    sample_weight : array-like of shape (n,), optional
        The weight of each row, which is not negative. A weight of 2 counts the row twice, and 0 leaves it out.
    zero_division : "warn", 0, 1 or NaN, default "warn"
        The value of 0 / 0. `"warn"` gives 0 with a warning. NaN leaves the class out of an average.

    Returns
    -------
    float or ndarray
        One value, or one for each class if `average` is None.

    Examples
    --------
    >>> jaccard_score([0, 0, 1, 1, 1], [0, 1, 1, 0, 0])
    0.25
    """
    return score_ratio(_JACCARD, y_true, y_pred, labels, pos_label, average, sample_weight, zero_division)


@beta_score
def fbeta_score(
    y_true: Data,
    y_pred: Data,
    *,
    beta: float,
    labels: Data | None = None,
    pos_label: Hashable = 1,
    average: Average = "binary",
    sample_weight: Data | None = None,
    zero_division: ZeroDivision = "warn",
) -> Any:
    """A weighted harmonic mean of precision and recall.

    This is `(1 + beta**2) tp / ((1 + beta**2) tp + beta**2 fn + fp)`. The counts are sums of `sample_weight`.

    Parameters
    ----------
    y_true : array-like of shape (n,), or indicator matrix of shape (n, n_labels)
        The true classes, or 0 and 1 for each label of multilabel data, dense or sparse.
    y_pred : array-like of shape (n,), or indicator matrix of shape (n, n_labels)
        The predictions, in the same form.
    beta : float
        How many times as much recall matters as precision. 0 gives the precision, and `inf` the recall.
    labels : array-like, optional
        The classes to score, in order, or column numbers for multilabel data. By default, those that occur: sorted,
        or in the declared order of ordered categories. Not used with `average="binary"`.
    pos_label : label, default 1
        The class that `average="binary"` scores.
    average : {"binary", "micro", "macro", "weighted", "samples"} or None, default "binary"
        `"binary"` scores the class `pos_label` of two. None scores each class against the rest, `"macro"` is the
        mean of those, and `"weighted"` their mean by weight in `y_true`. `"micro"` sums the counts over the classes
        first. `"samples"` is the mean over the rows of multilabel data.
    sample_weight : array-like of shape (n,), optional
        The weight of each row, which is not negative. A weight of 2 counts the row twice, and 0 leaves it out.
    zero_division : "warn", 0, 1 or NaN, default "warn"
        The value of 0 / 0. `"warn"` gives 0 with a warning. NaN leaves the class out of an average.

    Returns
    -------
    float or ndarray
        One value, or one for each class if `average` is None.

    Examples
    --------
    >>> fbeta_score([0, 0, 1, 1, 1], [0, 1, 1, 0, 0], beta=2)
    0.35714285714285715
    """
    return score_ratio(_f_score(beta), y_true, y_pred, labels, pos_label, average, sample_weight, zero_division)


def precision_recall_fscore_support(
    y_true: Data,
    y_pred: Data,
    *,
    beta: float = 1.0,
    labels: Data | None = None,
    pos_label: Hashable = 1,
    average: Average = None,
    warn_for: Collection[str] = ("precision", "recall", "f-score"),
    sample_weight: Data | None = None,
    zero_division: ZeroDivision = "warn",
) -> tuple[Any, Any, Any, Any]:
    """Precision, recall, F-beta and support, from one count of the rows.

    The three ratios are those of `precision_score`, `recall_score` and `fbeta_score`. The counts are sums of
    `sample_weight`.

    Parameters
    ----------
    y_true : array-like of shape (n,), or indicator matrix of shape (n, n_labels)
        The true classes, or 0 and 1 for each label of multilabel data, dense or sparse.
    y_pred : array-like of shape (n,), or indicator matrix of shape (n, n_labels)
        The predictions, in the same form.
    beta : float, default 1
        How many times as much recall matters as precision. 0 gives the precision, and `inf` the recall.
    labels : array-like, optional
        The classes to score, in order, or column numbers for multilabel data. By default, those that occur: sorted,
        or in the declared order of ordered categories. Not used with `average="binary"`.
    pos_label : label, default 1
        The class that `average="binary"` scores.
    average : {"binary", "micro", "macro", "weighted", "samples"} or None, default None
        `"binary"` scores the class `pos_label` of two. None scores each class against the rest, `"macro"` is the
        mean of those, and `"weighted"` their mean by weight in `y_true`. `"micro"` sums the counts over the classes
        first. `"samples"` is the mean over the rows of multilabel data.
    warn_for : list, tuple or set of str, default all three
        Which of `"precision"`, `"recall"` and `"f-score"` warn of 0 / 0.
    sample_weight : array-like of shape (n,), optional
        The weight of each row, which is not negative. A weight of 2 counts the row twice, and 0 leaves it out.
    zero_division : "warn", 0, 1 or NaN, default "warn"
        The value of 0 / 0. `"warn"` gives 0 with a warning. NaN leaves the class out of an average.

    Returns
    -------
    precision, recall, fbeta : float or ndarray
        One value each, or one for each class if `average` is None.
    support : ndarray or None
        Each class's weight in `y_true`, or None if there is an `average`.

    Examples
    --------
    >>> precision_recall_fscore_support([0, 1, 1], [1, 1, 1], average="binary")
    (0.6666666666666666, 1.0, 0.8, None)
    """
    check_zero_division(zero_division)
    if not isinstance(warn_for, list | tuple | set | frozenset):
        raise TypeError(f"warn_for must be a list, tuple or set of names such as 'recall', but is {warn_for!r}.")
    ratios, targets = (PRECISION, RECALL, _f_score(beta)), read_targets(y_true, y_pred, sample_weight)
    found = count_for_average(targets, labels, pos_label, average)
    precision, recall, f_score = (found.value(r, zero_division, warns=r.name.lower() in warn_for) for r in ratios)
    if average is not None:
        return precision, recall, f_score, None
    return precision, recall, f_score, found.cells.positives.astype(np.float64 if is_weighted(targets) else np.int64)

"""Precision, recall, specificity and negative predictive value, one class at a time."""

from collections.abc import Hashable
from typing import Any

from rocsweep.arrays import Data
from rocsweep.metrics import counts
from rocsweep.sklearn.averaging import Average, Ratio, score_ratio
from rocsweep.sklearn.signatures import ZeroDivision, ratio_score

PRECISION = Ratio("Precision", counts.precision, "predicted")
RECALL = Ratio("Recall", counts.sensitivity, "true")
_SPECIFICITY = Ratio("Specificity", counts.specificity, "negative")
_NPV = Ratio("NPV", counts.npv, "predicted negative")


@ratio_score
def precision_score(
    y_true: Data,
    y_pred: Data,
    *,
    labels: Data | None = None,
    pos_label: Hashable = 1,
    average: Average = "binary",
    sample_weight: Data | None = None,
    zero_division: ZeroDivision = "warn",
) -> Any:
    """The share of the rows predicted to be in a class that are in it.

    This is `tp / (tp + fp)`, also called the positive predictive value. The counts are sums of `sample_weight`.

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
    >>> precision_score([0, 0, 1, 1, 1], [0, 1, 1, 0, 0])
    0.5
    """
    return score_ratio(PRECISION, y_true, y_pred, labels, pos_label, average, sample_weight, zero_division)


@ratio_score
def recall_score(
    y_true: Data,
    y_pred: Data,
    *,
    labels: Data | None = None,
    pos_label: Hashable = 1,
    average: Average = "binary",
    sample_weight: Data | None = None,
    zero_division: ZeroDivision = "warn",
) -> Any:
    """The share of a class that is predicted to be in it.

    This is `tp / (tp + fn)`, also called sensitivity or the true positive rate. The counts are sums of
    `sample_weight`.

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
    >>> recall_score([0, 0, 1, 1, 1], [0, 1, 1, 0, 0])
    0.3333333333333333
    """
    return score_ratio(RECALL, y_true, y_pred, labels, pos_label, average, sample_weight, zero_division)


@ratio_score
def specificity_score(
    y_true: Data,
    y_pred: Data,
    *,
    labels: Data | None = None,
    pos_label: Hashable = 1,
    average: Average = "binary",
    sample_weight: Data | None = None,
    zero_division: ZeroDivision = "warn",
) -> Any:
    """The share of the rows outside a class that are predicted to be outside it.

    This is `tn / (tn + fp)`, also called the true negative rate. The counts are sums of `sample_weight`.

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
    >>> specificity_score([0, 0, 1, 1, 1], [0, 1, 1, 0, 0])
    0.5
    """
    return score_ratio(_SPECIFICITY, y_true, y_pred, labels, pos_label, average, sample_weight, zero_division)


@ratio_score
def npv_score(
    y_true: Data,
    y_pred: Data,
    *,
    labels: Data | None = None,
    pos_label: Hashable = 1,
    average: Average = "binary",
    sample_weight: Data | None = None,
    zero_division: ZeroDivision = "warn",
) -> Any:
    """The share of the rows predicted to be outside a class that are outside it.

    This is `tn / (tn + fn)`, the negative predictive value. The counts are sums of `sample_weight`.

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
    >>> npv_score([0, 0, 1, 1, 1], [0, 1, 1, 0, 0])
    0.3333333333333333
    """
    return score_ratio(_NPV, y_true, y_pred, labels, pos_label, average, sample_weight, zero_division)

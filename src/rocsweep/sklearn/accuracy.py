"""Accuracy, and the losses that count wrong labels."""

from typing import Any

import numpy as np

from rocsweep.arrays import Data
from rocsweep.data import options
from rocsweep.data.indicators import IndicatorPair
from rocsweep.metrics import multiclass
from rocsweep.metrics.pool import over_classes
from rocsweep.sklearn import counted
from rocsweep.sklearn.counted import Targets, plain
from rocsweep.summaries.confusion import Confusion, count_agreement
from rocsweep.summaries.indicators import count_labels, wrong_rows
from rocsweep.summaries.sums import ignore_float_errors
from rocsweep.undefined import warn


def _read_for_equality(y_true: Data, y_pred: Data, sample_weight: Data | None) -> Targets:
    """Comparing fixed-width strings takes a fraction of the time of coding them."""
    if type(y_true) is np.ndarray is type(y_pred) and y_true.dtype.kind == "U" == y_pred.dtype.kind:  # noqa: SIM102
        if y_true.shape == y_pred.shape and y_true.ndim == 1:
            y_true, y_pred = y_true == y_pred, np.ones(len(y_true), bool)
    return counted.read_targets(y_true, y_pred, sample_weight)


def _right_and_wrong(targets: Targets) -> tuple[Any, Any]:
    """The weight of the rows that are wholly right, and of the rest."""
    if isinstance(targets, Confusion):
        cells = targets.per_class().cells
        return over_classes(cells.tp), over_classes(cells.fn)
    if not isinstance(targets, IndicatorPair):
        return count_agreement(targets)
    right = ~wrong_rows(targets)
    if targets.weights is None:
        return float(n_right := np.count_nonzero(right)), float(len(right) - n_right)
    return float((targets.weights * right).sum()), float((targets.weights * ~right).sum())


def accuracy_score(y_true: Data, y_pred: Data, *, normalize: bool = True, sample_weight: Data | None = None) -> float:
    """The share of the rows that are predicted correctly.

    Rows count by their weight. A multilabel row is correct only if all its labels are.

    Parameters
    ----------
    y_true : array-like of shape (n,), or indicator matrix of shape (n, n_labels)
        The true classes, or 0 and 1 for each label of multilabel data, dense or sparse.
    y_pred : array-like of shape (n,), or indicator matrix of shape (n, n_labels)
        The predictions, in the same form.
    normalize : bool, default True
        If False, give the total weight of the correct rows instead of their share.
    sample_weight : array-like of shape (n,), optional
        The weight of each row, which is not negative. A weight of 2 counts the row twice, and 0 leaves it out.

    Returns
    -------
    float
        The accuracy, or that total.

    Examples
    --------
    >>> accuracy_score([0, 1, 2, 2], [0, 1, 2, 0])
    0.75
    """
    right, wrong = _right_and_wrong(_read_for_equality(y_true, y_pred, sample_weight))
    return right / (right + wrong) if options.flag("normalize", normalize) else right  # type: ignore[no-any-return]


def zero_one_loss(y_true: Data, y_pred: Data, *, normalize: bool = True, sample_weight: Data | None = None) -> float:
    """The share of the rows that are predicted wrongly.

    Rows count by their weight. A multilabel row is wrong if any of its labels is.

    Parameters
    ----------
    y_true : array-like of shape (n,), or indicator matrix of shape (n, n_labels)
        The true classes, or 0 and 1 for each label of multilabel data, dense or sparse.
    y_pred : array-like of shape (n,), or indicator matrix of shape (n, n_labels)
        The predictions, in the same form.
    normalize : bool, default True
        If False, give the total weight of the wrong rows instead of their share.
    sample_weight : array-like of shape (n,), optional
        The weight of each row, which is not negative. A weight of 2 counts the row twice, and 0 leaves it out.

    Returns
    -------
    float
        One less the accuracy, or that total.

    Examples
    --------
    >>> zero_one_loss([0, 1, 2, 2], [0, 1, 2, 0])
    0.25
    """
    right, wrong = _right_and_wrong(_read_for_equality(y_true, y_pred, sample_weight))
    return wrong / (right + wrong) if options.flag("normalize", normalize) else wrong  # type: ignore[no-any-return]


def hamming_loss(y_true: Data, y_pred: Data, *, sample_weight: Data | None = None) -> float:
    """The share of the labels that are predicted wrongly.

    Each entry of a multilabel row counts on its own, with the row's weight. With one label a row, this is
    `zero_one_loss`.

    Parameters
    ----------
    y_true : array-like of shape (n,), or indicator matrix of shape (n, n_labels)
        The true classes, or 0 and 1 for each label of multilabel data, dense or sparse.
    y_pred : array-like of shape (n,), or indicator matrix of shape (n, n_labels)
        The predictions, in the same form.
    sample_weight : array-like of shape (n,), optional
        The weight of each row, which is not negative. A weight of 2 counts the row twice, and 0 leaves it out.

    Returns
    -------
    float
        From 0, when all are right, to 1.

    Examples
    --------
    >>> hamming_loss([[0, 1], [1, 1]], [[0, 1], [1, 0]])
    0.25
    """
    targets = _read_for_equality(y_true, y_pred, sample_weight)
    if isinstance(targets, IndicatorPair):
        cells = count_labels(targets).cells
        return float(((cells.fp + cells.fn) / cells.total).sum() / len(cells.tp))
    right, wrong = _right_and_wrong(targets)
    return wrong / (right + wrong)  # type: ignore[no-any-return]


def balanced_accuracy_score(
    y_true: Data, y_pred: Data, *, sample_weight: Data | None = None, adjusted: bool = False
) -> float:
    """The mean recall of the classes.

    Rows count by their weight within a class, and classes count equally. A class that is only predicted has no
    recall, and is left out with a warning.

    Parameters
    ----------
    y_true : array-like of shape (n,)
        The true classes.
    y_pred : array-like of shape (n,)
        The predicted classes.
    sample_weight : array-like of shape (n,), optional
        The weight of each row, which is not negative. A weight of 2 counts the row twice, and 0 leaves it out.
    adjusted : bool, default False
        Rescale the result so that chance is 0 and perfect is 1.

    Returns
    -------
    float
        The balanced accuracy.

    Examples
    --------
    >>> balanced_accuracy_score([0, 0, 0, 0, 1], [0, 0, 0, 0, 0])
    0.5
    """
    cells = counted.class_cells(counted.read_single_label(y_true, y_pred, sample_weight)).cells
    with ignore_float_errors():
        value = multiclass.balanced_accuracy(cells, over_classes)
    classes = np.count_nonzero(cells.positives) * len(cells.tp) // cells.tp.size
    if classes < len(cells.tp):
        warn("y_pred contains classes not in y_true. They have no recall, and are left out of the mean.", UserWarning)
    if options.flag("adjusted", adjusted):
        if classes == 1:
            warn("Adjusted balanced accuracy is undefined, because there is only one class in y_true.")
        with ignore_float_errors():
            value = (value * classes - 1) / np.float64(classes - 1)
    return plain(value)  # type: ignore[no-any-return]

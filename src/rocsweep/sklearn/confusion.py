"""Confusion matrices."""

from typing import Literal

import numpy as np

from rocsweep.arrays import Array, Data
from rocsweep.data import options
from rocsweep.data.containers import is_dask
from rocsweep.data.indicators import IndicatorPair
from rocsweep.data.targets import LabelPair
from rocsweep.engines.selection import home_of, weighted_rows
from rocsweep.sklearn import counted
from rocsweep.undefined import warn

_AXES: dict[str, int | tuple[int, int]] = {"true": 1, "pred": 0, "all": (0, 1)}


def confusion_matrix(
    y_true: Data,
    y_pred: Data,
    *,
    labels: Data | None = None,
    sample_weight: Data | None = None,
    normalize: Literal["true", "pred", "all"] | None = None,
) -> Array:
    """How many rows of each true class got each predicted class.

    Each cell sums the weights of its rows. There can be 16,384 classes at most.

    Parameters
    ----------
    y_true : array-like of shape (n,)
        The true classes.
    y_pred : array-like of shape (n,)
        The predicted classes.
    labels : array-like, optional
        The classes, in order. Rows that hold any other are left out. By default, those that occur: sorted, or in
        the declared order of ordered categories.
    sample_weight : array-like of shape (n,), optional
        The weight of each row, which is not negative. A weight of 2 counts the row twice, and 0 leaves it out.
    normalize : {"true", "pred", "all"}, optional
        Divide by the total of each true class, of each predicted class, or of all the cells. A total of 0 gives 0.

    Returns
    -------
    ndarray of shape (n_classes, n_classes)
        True classes down and predicted ones across. It holds integers, unless it is normalized or the weights are
        floats.

    Examples
    --------
    >>> confusion_matrix(["cat", "dog", "dog"], ["cat", "cat", "dog"])
    array([[1, 0],
           [1, 1]])
    """
    if normalize is not None:
        options.one_of("normalize", normalize, (*_AXES, None))
    if home_of(y_true, y_pred, sample_weight):
        given = weighted_rows("confusion_matrix", y_true=y_true, y_pred=y_pred, sample_weight=sample_weight)
        y_true, y_pred, sample_weight = given.values()
        labels = np.asarray(labels) if is_dask(labels) else labels
    targets = counted.read_single_label(y_true, y_pred, sample_weight)
    matrix = counted.matrix_of(targets, labels)
    if len(matrix) == 1:
        warn(
            "A single label was found in 'y_true' and 'y_pred', so the matrix is 1 x 1. Pass labels= to get a row "
            "and a column for every class.",
            UserWarning,
        )
    return finish_matrix(matrix, normalize, whole=isinstance(targets, LabelPair) and targets.whole_weights)


def finish_matrix(matrix: Array, normalize: str | None, *, whole: bool) -> Array:
    """Shares if `normalize` asks for them, and otherwise integers if the weights were `whole`."""
    if normalize is None:
        return _as_integers(matrix) if whole else matrix
    totals = matrix.sum(axis=_AXES[normalize], keepdims=True)
    return matrix / np.where(totals == 0, 1, totals)


def _as_integers(counts: Array) -> Array:
    if counts.dtype.kind == "f" and counts.max() >= 2.0**53:  # floats this large are no longer exact counts
        return counts
    return counts.astype(np.int64, copy=False)


def multilabel_confusion_matrix(
    y_true: Data,
    y_pred: Data,
    *,
    sample_weight: Data | None = None,
    labels: Data | None = None,
    samplewise: bool = False,
) -> Array:
    """A 2 x 2 confusion matrix for each class against the rest.

    Each cell sums the weights of its rows.

    Parameters
    ----------
    y_true : array-like of shape (n,), or indicator matrix of shape (n, n_labels)
        The true classes, or 0 and 1 for each label of multilabel data, dense or sparse.
    y_pred : array-like of shape (n,), or indicator matrix of shape (n, n_labels)
        The predictions, in the same form.
    sample_weight : array-like of shape (n,), optional
        The weight of each row, which is not negative. A weight of 2 counts the row twice, and 0 leaves it out.
    labels : array-like, optional
        The classes, in order, or column numbers for multilabel data. By default, those that occur: sorted, or in
        the declared order of ordered categories.
    samplewise : bool, default False
        Give a matrix for each row of multilabel data, counted over its labels.

    Returns
    -------
    ndarray of shape (n_classes, 2, 2), or (n, 2, 2) if `samplewise`
        Each matrix is `[[tn, fp], [fn, tp]]`.

    Examples
    --------
    >>> multilabel_confusion_matrix([0, 1, 2, 2], [0, 2, 2, 2], labels=[2])
    array([[[1, 1],
            [0, 2]]])
    """
    targets = counted.read_targets(y_true, y_pred, sample_weight)
    if options.flag("samplewise", samplewise):
        cells, weights = counted.row_cells(targets, labels)
        if weights is not None:
            cells = cells.map(lambda counts: counts * weights)
    else:
        classes = counted.class_cells(targets)
        cells = classes.cells
        if labels is not None:
            cells = counted.cells_of_labels(classes, counted.chosen_labels(targets, classes, labels))
    weighted = counted.is_weighted(targets)
    blocks = np.empty((len(cells.tp), 2, 2, *cells.tp.shape[1:]), np.float64 if weighted else np.int64)
    blocks[:, 1, 1], blocks[:, 0, 1], blocks[:, 1, 0], blocks[:, 0, 0] = cells
    return _as_integers(blocks) if isinstance(targets, IndicatorPair) and targets.whole_weights else blocks

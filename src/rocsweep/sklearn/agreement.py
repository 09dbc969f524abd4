"""Agreement beyond chance: the Matthews correlation, Cohen's kappa and the likelihood ratios."""

import math
from collections.abc import Mapping
from typing import Any, Literal

import numpy as np

from rocsweep.arrays import Array, Data, Floats
from rocsweep.data import options
from rocsweep.data.column import follows_order, listed
from rocsweep.data.targets import LabelPair
from rocsweep.kernels.confusion import disagreements
from rocsweep.metrics import counts
from rocsweep.metrics.pool import over_classes
from rocsweep.sklearn import counted
from rocsweep.sklearn.averaging import cells_of_class
from rocsweep.sklearn.counted import plain
from rocsweep.summaries.confusion import Confusion
from rocsweep.summaries.sums import ignore_float_errors
from rocsweep.undefined import warn


def matthews_corrcoef(y_true: Data, y_pred: Data, *, sample_weight: Data | None = None) -> float:
    """The correlation between the true and the predicted classes.

    This is Pearson's correlation of their one-hot codes, with rows counting by their weight. For two classes it is
    the phi coefficient.

    Parameters
    ----------
    y_true : array-like of shape (n,)
        The true classes.
    y_pred : array-like of shape (n,)
        The predicted classes.
    sample_weight : array-like of shape (n,), optional
        The weight of each row, which is not negative. A weight of 2 counts the row twice, and 0 leaves it out.

    Returns
    -------
    float
        From -1 to 1. It is 0 if the truth or the prediction never varies.

    Examples
    --------
    >>> matthews_corrcoef([0, 0, 0, 1, 1, 1], [0, 0, 1, 1, 1, 0])
    0.3333333333333333
    """
    cells = counted.class_cells(counted.read_single_label(y_true, y_pred, sample_weight)).cells
    with ignore_float_errors():
        value = counts.mcc(cells, over_classes)
    return plain(np.where(np.isfinite(value), value, 0.0))  # type: ignore[no-any-return]


def _replaced(value: Floats, replacement: float, why: str) -> Any:
    undefined = value != value
    if not np.count_nonzero(undefined):
        return plain(value)
    warn(f"{why} It is set to {replacement}, which `replace_undefined_by` controls.")
    return plain(np.where(undefined, replacement, value))


def _number_or_nan(name: str, value: Any, low: float, high: float) -> float:
    return math.nan if isinstance(value, float) and value != value else options.number(name, value, low, high)


def _weighted_kappa(matrix: Array, *, squared: bool) -> Floats:
    rows, columns = matrix.sum(axis=1), matrix.sum(axis=0)
    observed, expected = disagreements(matrix, rows.astype(np.float64), columns / columns.sum(), squared)
    return 1 - np.divide(observed, expected)  # type: ignore[no-any-return]


def _declared_scale(pair: LabelPair) -> list[Any]:
    """Every ordered category, since one that no row holds still stands between its neighbours."""
    scale, found = pair.declared_order(), counted.class_cells(pair).classes.tolist()
    if not all(follows_order(order, scale) for order in [*pair.declared_orders(), found]):
        raise ValueError(
            "Weighted kappa needs one order of the classes, but y1 and y2 declare different orders, or one holds a "
            "class that the other's order lacks. Pass every class, in order, as labels=."
        )
    return scale


def cohen_kappa_score(
    y1: Data,
    y2: Data,
    *,
    labels: Data | None = None,
    weights: Literal["linear", "quadratic"] | None = None,
    sample_weight: Data | None = None,
    replace_undefined_by: float = np.nan,
) -> float:
    """The agreement of two raters beyond chance.

    This is one less the ratio of the disagreement seen to that expected of independent raters with the same shares
    of each class. Rows count by their weight.

    Parameters
    ----------
    y1 : array-like of shape (n,)
        The first rater's classes.
    y2 : array-like of shape (n,)
        The second rater's classes.
    labels : array-like, optional
        The classes, in order. Rows that hold any other are left out. By default, all the levels of ordered
        categories, or else the sorted classes that occur.
    weights : {"linear", "quadratic"}, optional
        Count a disagreement by the distance between the two classes' places in that order, or by its square. By
        default all count the same.
    sample_weight : array-like of shape (n,), optional
        The weight of each row, which is not negative. A weight of 2 counts the row twice, and 0 leaves it out.
    replace_undefined_by : float, default NaN
        The result, given with a warning, when no disagreement is expected.

    Returns
    -------
    float
        1 for full agreement, and 0 for that of chance.

    Examples
    --------
    >>> cohen_kappa_score([0, 0, 1, 1], [0, 1, 1, 1])
    0.5
    """
    options.one_of("weights", weights, (None, "linear", "quadratic"))
    replacement = _number_or_nan("replace_undefined_by", replace_undefined_by, -1, 1)
    targets = counted.read_single_label(y1, y2, sample_weight, ("y1", "y2"))
    if labels is None and weights is not None and isinstance(targets, LabelPair) and targets.declared_orders():
        labels = _declared_scale(targets)
    with ignore_float_errors():
        if labels is None and weights is None:
            value = counts.kappa(counted.class_cells(targets).cells, over_classes)
        elif len(matrix := counted.matrix_of(targets, labels)) > 2 and weights is not None:
            value = _weighted_kappa(matrix, squared=weights == "quadratic")
        else:  # two classes are at one distance only
            value = counts.kappa(Confusion(np.arange(len(matrix)), matrix).per_class().cells, over_classes)
    why = "cohen_kappa_score is undefined, because y1, y2 and labels have one label in common at most."
    return _replaced(value, replacement, why)  # type: ignore[no-any-return]


def _ratio_replacements(given: Any) -> tuple[float, float]:
    if isinstance(given, int | float) and (given == 1 or given != given):
        return float(given), float(given)
    try:
        return _number_or_nan("LR+", given["LR+"], 1, math.inf), _number_or_nan("LR-", given["LR-"], 0, 1)
    except (LookupError, TypeError, ValueError):
        raise ValueError(
            "replace_undefined_by must be NaN, 1.0, or a dictionary whose 'LR+' is NaN or at least 1 and whose "
            f"'LR-' is NaN or in [0, 1], but is {given!r}."
        ) from None


def class_likelihood_ratios(
    y_true: Data,
    y_pred: Data,
    *,
    labels: Data | None = None,
    sample_weight: Data | None = None,
    replace_undefined_by: float | Mapping[str, float] = np.nan,
) -> tuple[float, float]:
    """How a positive and a negative prediction multiply the odds of the positive class.

    LR+ is `sensitivity / (1 - specificity)`, and LR- is `(1 - sensitivity) / specificity`. There must be two
    classes. Rows count by their weight.

    Parameters
    ----------
    y_true : array-like of shape (n,)
        The true classes.
    y_pred : array-like of shape (n,)
        The predicted classes.
    labels : array-like of shape (2,), optional
        `[negative, positive]`. By default, the two classes in sorted order.
    sample_weight : array-like of shape (n,), optional
        The weight of each row, which is not negative. A weight of 2 counts the row twice, and 0 leaves it out.
    replace_undefined_by : NaN, 1.0 or dict, default NaN
        The value, given with a warning, of a ratio that divides by zero. A dictionary has one for `"LR+"` and one
        for `"LR-"`.

    Returns
    -------
    lr_plus, lr_minus : float
        The two ratios.

    Examples
    --------
    >>> class_likelihood_ratios([0, 0, 0, 0, 1, 1], [0, 0, 0, 1, 1, 1])
    (4.0, 0.0)
    """
    replacements = _ratio_replacements(replace_undefined_by)
    targets = counted.read_single_label(y_true, y_pred, sample_weight)
    found = counted.class_cells(targets)
    chosen = found.classes.tolist() if labels is None else counted.chosen_labels(targets, found, labels)
    if labels is None and len(chosen) == 2:
        counted.require_sorted(targets, found.classes, "which is negative and which positive, in that order")
    if len(chosen) == 1 and labels is None and chosen[0] in (0, 1):
        chosen = [0, 1]
    if len(set(chosen)) != 2 or len(chosen) != 2 or not set(found.classes.tolist()) <= set(chosen):
        raise ValueError(
            "class_likelihood_ratios only supports binary classification problems, with labels=[negative, positive] "
            f"naming both classes, but the data holds {listed(found.classes)} and labels is {labels!r}."
        )
    cells = cells_of_class(found, chosen[1])
    with ignore_float_errors():
        plus, minus = counts.lr_plus(cells), counts.lr_minus(cells)
    if not np.count_nonzero(cells.positives):
        warn("No samples of the positive class are present in `y_true`, so the likelihood ratios are undefined.")
        plus, minus = np.where(cells.fp == 0, replacements[0], plus), np.where(cells.tn == 0, replacements[1], minus)
        return plain(plus), plain(minus)
    return (
        _replaced(
            plus, replacements[0], "`positive_likelihood_ratio` is ill-defined, as there are no false positives."
        ),
        _replaced(
            minus, replacements[1], "`negative_likelihood_ratio` is ill-defined, as there are no true negatives."
        ),
    )

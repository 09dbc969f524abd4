"""The metrics that describe a whole confusion matrix."""

import math
from collections.abc import Mapping
from typing import Any, Literal

import numpy as np

from rocsweep.arrays import Array, Data, Floats
from rocsweep.data import options
from rocsweep.data.column import follows_order, listed
from rocsweep.data.indicators import IndicatorPair
from rocsweep.data.targets import LabelPair
from rocsweep.kernels.confusion import disagreements
from rocsweep.metrics import counts, multiclass
from rocsweep.metrics.pool import over_classes
from rocsweep.sklearn import counted
from rocsweep.sklearn.averaging import cells_of_class
from rocsweep.sklearn.counted import Targets, plain
from rocsweep.summaries.confusion import Confusion, count_agreement
from rocsweep.summaries.indicators import count_labels, wrong_rows
from rocsweep.summaries.sums import ignore_float_errors
from rocsweep.undefined import warn


def _read_for_equality(y_true: Data, y_pred: Data, sample_weight: Data) -> Targets:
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


def accuracy_score(y_true: Data, y_pred: Data, *, normalize: bool = True, sample_weight: Data = None) -> float:
    """The share of the rows that are right, or their weight if not `normalize`. Multilabel rows must be wholly right.

    >>> accuracy_score([0, 1, 2, 2], [0, 1, 2, 0])
    0.75
    """
    right, wrong = _right_and_wrong(_read_for_equality(y_true, y_pred, sample_weight))
    return right / (right + wrong) if options.flag("normalize", normalize) else right  # type: ignore[no-any-return]


def zero_one_loss(y_true: Data, y_pred: Data, *, normalize: bool = True, sample_weight: Data = None) -> float:
    """The share of the rows that are not wholly right, or their weight if not `normalize`.

    >>> zero_one_loss([0, 1, 2, 2], [0, 1, 2, 0])
    0.25
    """
    right, wrong = _right_and_wrong(_read_for_equality(y_true, y_pred, sample_weight))
    return wrong / (right + wrong) if options.flag("normalize", normalize) else wrong  # type: ignore[no-any-return]


def hamming_loss(y_true: Data, y_pred: Data, *, sample_weight: Data = None) -> float:
    """The share of the labels that are wrong. Each entry of a multilabel row counts on its own.

    >>> hamming_loss([[0, 1], [1, 1]], [[0, 1], [1, 0]])
    0.25
    """
    targets = _read_for_equality(y_true, y_pred, sample_weight)
    if isinstance(targets, IndicatorPair):
        cells = count_labels(targets).cells
        return float(((cells.fp + cells.fn) / cells.total).sum() / len(cells.tp))
    right, wrong = _right_and_wrong(targets)
    return wrong / (right + wrong)  # type: ignore[no-any-return]


def balanced_accuracy_score(y_true: Data, y_pred: Data, *, sample_weight: Data = None, adjusted: bool = False) -> float:
    """The mean recall of the classes in `y_true`. `adjusted` rescales it so that chance is 0.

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


def matthews_corrcoef(y_true: Data, y_pred: Data, *, sample_weight: Data = None) -> float:
    """The correlation between the true and the predicted classes. It is 0 if either never varies.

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
    labels: Data = None,
    weights: Literal["linear", "quadratic"] | None = None,
    sample_weight: Data = None,
    replace_undefined_by: float = np.nan,
) -> float:
    """One less the ratio of the disagreement seen to that expected of independent raters.

    With `weights`, a disagreement counts by the distance between the two classes' places in sorted order, or in
    `labels`, or by its square. Rows that hold a class outside `labels` are left out.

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
    labels: Data = None,
    sample_weight: Data = None,
    replace_undefined_by: float | Mapping[str, float] = np.nan,
) -> tuple[float, float]:
    """LR+ and LR-: how a positive and a negative prediction multiply the odds of the positive class.

    `labels` is `[negative, positive]`, and by default the two classes in sorted order.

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

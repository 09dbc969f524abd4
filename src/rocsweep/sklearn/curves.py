"""The ROC, precision-recall and DET curves, and the counts behind them."""

from collections.abc import Callable

import numpy as np

from rocsweep import threads
from rocsweep.arrays import Array, Data, Floats
from rocsweep.data import options
from rocsweep.data.column import require_same_length, require_vector
from rocsweep.data.labels import PosLabel
from rocsweep.data.numbers import read_quantities
from rocsweep.data.rows import Rows, read_rows
from rocsweep.kernels.sums import trapezoids
from rocsweep.kernels.thinning import BESIDE_POSITIVES, CORNERS
from rocsweep.metrics import counts
from rocsweep.summaries.cells import ConfusionCounts
from rocsweep.summaries.sums import ignore_float_errors
from rocsweep.summaries.threshold_counts import Columns
from rocsweep.summaries.tracing import Curve, trace
from rocsweep.undefined import warn


def _all_counts(cells: ConfusionCounts, thresholds: Array) -> tuple[Array, ...]:
    return cells.tn, cells.fp, cells.fn, cells.tp, thresholds


def _rates(first: Callable[[ConfusionCounts], Floats], second: Callable[[ConfusionCounts], Floats]) -> Columns:
    def columns(cells: ConfusionCounts, thresholds: Array) -> tuple[Floats, Floats, Array]:
        with ignore_float_errors():
            return first(cells), second(cells), thresholds

    return columns


def _whole_and_thinned(curve: Curve, rule: int) -> tuple[Curve, Curve]:
    """The curve without and with `drop_intermediate`."""
    return curve, curve._replace(rule=rule)


_COUNTS = Curve(_all_counts, (-1, 1, -1, 1), origin=False, float_thresholds=False)
_ROC = _whole_and_thinned(Curve(_rates(counts.fpr, counts.sensitivity), (1, 1)), CORNERS)
_PRECISION_RECALL = _whole_and_thinned(
    Curve(_rates(counts.precision, counts.sensitivity), (0, -1), reverse=True, float_thresholds=False), BESIDE_POSITIVES
)
_DET = _whole_and_thinned(
    Curve(_rates(counts.fpr, counts.fnr), (-1, 1), keep_first=False, reverse=True), BESIDE_POSITIVES
)


def _read(y_true: Data, y_score: Data, pos_label: PosLabel, sample_weight: Data | None) -> Rows:
    return read_rows(y_true, y_score, pos_label, sample_weight, against_rest=True)


def _warn_undefined(rate: str, lacking: str) -> None:
    warn(f"The {rate} is undefined, and NaN, because there are no {lacking} in y_true.")


def _rate_at_origin(value: float, defined: bool, rate: str, lacking: str) -> float:
    if defined:
        return value
    _warn_undefined(rate, lacking)
    return np.nan


def confusion_matrix_at_thresholds(
    y_true: Data, y_score: Data, *, pos_label: PosLabel = None, sample_weight: Data | None = None
) -> tuple[Floats, Floats, Floats, Floats, Array]:
    """The four confusion counts at each distinct score.

    A row is predicted positive when `y_score >= threshold`. Tied scores share one point, and rows of zero weight
    make none.

    Parameters
    ----------
    y_true : array-like of shape (n,)
        The true classes.
    y_score : array-like of shape (n,)
        Scores that are higher for the positive class. Ordered categories count as their ranks.
    pos_label : label or set of labels, optional
        The positive class; every other is negative. It may be left out when the labels are 0 and 1, -1 and 1, or
        booleans.
    sample_weight : array-like of shape (n,), optional
        The weight of each row, which is not negative. A weight of 2 counts the row twice, and 0 leaves it out.

    Returns
    -------
    tns, fps, fns, tps : ndarray
        The weight of the true negatives, false positives, false negatives and true positives.
    thresholds : ndarray
        The distinct scores, from the highest down.

    Examples
    --------
    >>> confusion_matrix_at_thresholds([0, 1, 1], [0.2, 0.2, 0.9])[3]
    array([1., 2.])
    """
    rows = _read(y_true, y_score, pos_label, sample_weight)
    (tn, fp, fn, tp, thresholds), _, _ = trace(rows, _COUNTS)
    return tn, fp, fn, tp, rows.source.restored(thresholds)


def roc_curve(
    y_true: Data,
    y_score: Data,
    *,
    pos_label: PosLabel = None,
    sample_weight: Data | None = None,
    drop_intermediate: bool = True,
) -> tuple[Floats, Floats, Floats]:
    """The true positive rate against the false positive rate, at each threshold.

    A row is predicted positive when `y_score >= threshold`. Tied scores share one point, and rows of zero weight
    make none. A rate whose class is absent is NaN, with a warning.

    Parameters
    ----------
    y_true : array-like of shape (n,)
        The true classes.
    y_score : array-like of shape (n,)
        Scores that are higher for the positive class. Ordered categories count as their ranks.
    pos_label : label or set of labels, optional
        The positive class; every other is negative. It may be left out when the labels are 0 and 1, -1 and 1, or
        booleans.
    sample_weight : array-like of shape (n,), optional
        The weight of each row, which is not negative. A weight of 2 counts the row twice, and 0 leaves it out.
    drop_intermediate : bool, default True
        Leave out the points between two equal steps, which do not change the curve.

    Returns
    -------
    fpr, tpr : ndarray
        The two rates, which rise from 0 to 1.
    thresholds : ndarray
        `inf` for the origin, and then the scores from the highest down.

    Examples
    --------
    >>> roc_curve([0, 1, 1], [0.2, 0.2, 0.9])
    (array([0., 0., 1.]), array([0. , 0.5, 1. ]), array([inf, 0.9, 0.2]))
    """
    curve = _ROC[options.flag("drop_intermediate", drop_intermediate)]
    (fpr, tpr, thresholds), positives, negatives = trace(_read(y_true, y_score, pos_label, sample_weight), curve)
    fpr[0] = _rate_at_origin(0.0, negatives, "false positive rate", "negatives")
    tpr[0] = _rate_at_origin(0.0, positives, "true positive rate", "positives")
    thresholds[0] = np.inf
    return fpr, tpr, thresholds


def precision_recall_curve(
    y_true: Data,
    y_score: Data,
    *,
    pos_label: PosLabel = None,
    sample_weight: Data | None = None,
    drop_intermediate: bool = False,
) -> tuple[Floats, Floats, Array]:
    """Precision against recall, at each threshold.

    A row is predicted positive when `y_score >= threshold`. Tied scores share one point, and rows of zero weight
    make none. Without positives the recall is NaN, with a warning.

    Parameters
    ----------
    y_true : array-like of shape (n,)
        The true classes.
    y_score : array-like of shape (n,)
        Scores that are higher for the positive class. Ordered categories count as their ranks.
    pos_label : label or set of labels, optional
        The positive class; every other is negative. It may be left out when the labels are 0 and 1, -1 and 1, or
        booleans.
    sample_weight : array-like of shape (n,), optional
        The weight of each row, which is not negative. A weight of 2 counts the row twice, and 0 leaves it out.
    drop_intermediate : bool, default False
        Leave out the points inside each stretch of equal recall.

    Returns
    -------
    precision, recall : ndarray
        Their values at each threshold, and then precision 1 at recall 0.
    thresholds : ndarray
        The scores from the lowest up. The last point has none, so this is one shorter.

    Examples
    --------
    >>> precision_recall_curve([0, 1, 0, 1], [0.2, 0.2, 0.2, 0.9])
    (array([0.5, 1. , 1. ]), array([1. , 0.5, 0. ]), array([0.2, 0.9]))
    """
    curve = _PRECISION_RECALL[options.flag("drop_intermediate", drop_intermediate)]
    rows = _read(y_true, y_score, pos_label, sample_weight)
    (precision, recall, thresholds), positives, _ = trace(rows, curve)
    if not positives:
        _warn_undefined("recall", "positives")
    precision[-1], recall[-1] = 1.0, 0.0
    return precision, recall, rows.source.restored(thresholds[:-1])


def det_curve(
    y_true: Data,
    y_score: Data,
    pos_label: PosLabel = None,
    sample_weight: Data | None = None,
    drop_intermediate: bool = False,
) -> tuple[Floats, Floats, Floats]:
    """The detection error tradeoff: the false negative rate against the false positive rate.

    A row is predicted positive when `y_score >= threshold`. Tied scores share one point, and rows of zero weight
    make none. A rate whose class is absent is NaN, with a warning.

    Parameters
    ----------
    y_true : array-like of shape (n,)
        The true classes.
    y_score : array-like of shape (n,)
        Scores that are higher for the positive class. Ordered categories count as their ranks.
    pos_label : label or set of labels, optional
        The positive class; every other is negative. It may be left out when the labels are 0 and 1, -1 and 1, or
        booleans.
    sample_weight : array-like of shape (n,), optional
        The weight of each row, which is not negative. A weight of 2 counts the row twice, and 0 leaves it out.
    drop_intermediate : bool, default False
        Leave out the points inside each stretch of equal false negative rate.

    Returns
    -------
    fpr, fnr : ndarray
        The two rates at each threshold.
    thresholds : ndarray
        From the highest with no false negative up to the lowest with no false positive, which may be `inf`.

    Examples
    --------
    >>> det_curve([0, 1, 1], [0.2, 0.2, 0.9])
    (array([1., 0.]), array([0. , 0.5]), array([0.2, 0.9]))
    """
    curve = _DET[options.flag("drop_intermediate", drop_intermediate)]
    (fpr, fnr, thresholds), positives, negatives = trace(_read(y_true, y_score, pos_label, sample_weight), curve)
    fpr[-1] = _rate_at_origin(0.0, negatives, "false positive rate", "negatives")
    fnr[-1] = _rate_at_origin(1.0, positives, "false negative rate", "positives")
    thresholds[-1] = np.inf
    start = max(int(fnr.searchsorted(0.0, "right")) - 1, 0)
    stop = np.count_nonzero(fpr) + 1
    return fpr[start:stop], fnr[start:stop], thresholds[start:stop]


def auc(x: Data, y: Data) -> float:
    """The area under any curve, by the trapezoid rule.

    The points are joined in the order given, so equal values of `x` make a vertical step. For labels and scores,
    use `roc_auc_score`.

    Parameters
    ----------
    x : array-like of shape (n,)
        At least two positions, which must never fall or never rise.
    y : array-like of shape (n,)
        The height at each.

    Returns
    -------
    float
        The area, which is the same whichever way `x` runs.

    Examples
    --------
    >>> auc([0, 0, 1], [0, 0.5, 1])
    0.75
    """
    across, up = require_vector(read_quantities(x, "x")), require_vector(read_quantities(y, "y"))
    require_same_length(across, up)
    if len(across) < 2:
        raise ValueError("At least 2 points are needed to compute area under curve, but x has 1.")
    xs, ys = across.values.astype(np.float64, copy=False), up.values.astype(np.float64, copy=False)
    blocks = threads.run_blocks(
        lambda block: trapezoids(xs[block.start : block.stop + 1], ys[block.start : block.stop + 1]),
        len(xs) - 1,
    )
    area, rises, falls = map(sum, zip(*blocks, strict=True))
    if area != area:
        across.refuse_missing()
        up.refuse_missing()
    if rises and falls:
        raise ValueError(
            f"x is neither increasing nor decreasing: it rises {rises:,} times and falls {falls:,} times. "
            "Pass the points in their order along the curve, or use roc_auc_score if these are labels and scores."
        )
    return float(-area if falls else area)

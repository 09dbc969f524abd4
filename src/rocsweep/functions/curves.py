"""The ROC, precision-recall and DET curves, and the counts behind them.

In each, a row is flagged when `y_score >= threshold`, tied scores share one point, and rows of zero weight
are left out. With `pos_label`, every other label is negative.
"""

import numpy as np

from rocsweep import threads
from rocsweep.arrays import Array, Data, Floats, Mask
from rocsweep.inputs import options
from rocsweep.inputs.column import require_same_length, require_vector
from rocsweep.inputs.labels import PosLabel
from rocsweep.inputs.numbers import read_numbers
from rocsweep.inputs.rows import read_rows
from rocsweep.kernels.sums import trapezoids
from rocsweep.metrics import counts
from rocsweep.summaries.cuts import nobody_flagged, tabulate
from rocsweep.summaries.ranges import TalliedRanges, order_rows
from rocsweep.summaries.summary import Cells
from rocsweep.summaries.tally import Tally
from rocsweep.undefined import warn


class _Curve(TalliedRanges):
    """The tally of a curve function's arguments."""

    def __init__(self, y_true: Data, y_score: Data, pos_label: PosLabel, sample_weight: Data) -> None:
        rows = read_rows(y_true, y_score, pos_label, sample_weight, against_rest=True)
        self.source = rows.source
        super().__init__(order_rows(rows).tally())

    def warn_if_undefined(self, of_positives: str, of_negatives: str | None = None) -> None:
        positives, negatives = self.totals
        if positives == 0:
            warn(f"The {of_positives} is undefined, and NaN, because there are no positives in y_true.")
        elif negatives == 0 and of_negatives:
            warn(f"The {of_negatives} is undefined, and NaN, because there are no negatives in y_true.")


def _roc_corners(tally: Tally) -> Mask:
    """The ends, and the entries whose step differs from the next one's."""
    keep = np.ones(len(tally.scores), bool)

    def compare(block: slice) -> None:
        here, following = slice(block.start + 1, block.stop + 1), slice(block.start + 2, block.stop + 2)
        np.not_equal(tally.positive[here], tally.positive[following], out=keep[here])
        keep[here] |= tally.negative[here] != tally.negative[following]

    threads.run_blocks(compare, max(len(keep) - 2, 0))
    return keep


def _beside_positives(tally: Tally) -> Mask:
    """The last entry, and those that add a positive or come just before one that does."""
    adds: Mask = tally.positive != 0
    adds[:-1] |= adds[1:]
    adds[-1] = True
    return adds


def confusion_matrix_at_thresholds(
    y_true: Data, y_score: Data, *, pos_label: PosLabel = None, sample_weight: Data = None
) -> tuple[Floats, Floats, Floats, Floats, Array]:
    """`tns, fps, fns, tps, thresholds`, at each distinct score from the highest down.

    >>> confusion_matrix_at_thresholds([0, 1, 1], [0.2, 0.2, 0.9])[3]
    array([1., 2.])
    """
    curve = _Curve(y_true, y_score, pos_label, sample_weight)
    tp, fp, fn, tn = tabulate(curve, lambda cells, _: cells)
    return tn, fp, fn, tp, curve.source.restored(curve.whole.scores)


def roc_curve(
    y_true: Data,
    y_score: Data,
    *,
    pos_label: PosLabel = None,
    sample_weight: Data = None,
    drop_intermediate: bool = True,
) -> tuple[Floats, Floats, Floats]:
    """`fpr, tpr, thresholds`, from the origin at threshold `inf` down to the lowest score.

    `drop_intermediate` leaves out the points between two equal steps, which do not change the curve.

    >>> roc_curve([0, 1, 1], [0.2, 0.2, 0.9])
    (array([0., 0., 1.]), array([0. , 0.5, 1. ]), array([inf, 0.9, 0.2]))
    """
    curve = _Curve(y_true, y_score, pos_label, sample_weight)
    curve.warn_if_undefined("true positive rate", "false positive rate")

    def columns(cells: Cells, thresholds: Array) -> tuple[Floats, Floats, Array]:
        with counts.quietly():
            return counts.fpr(cells), counts.sensitivity(cells), thresholds

    keep = _roc_corners(curve.whole) if options.flag("drop_intermediate", drop_intermediate) else None
    origin = columns(nobody_flagged(*curve.totals), np.array([np.inf]))
    fpr, tpr, thresholds = tabulate(curve, columns, keep=keep, origin=origin)
    return fpr, tpr, thresholds


def precision_recall_curve(
    y_true: Data,
    y_score: Data,
    *,
    pos_label: PosLabel = None,
    sample_weight: Data = None,
    drop_intermediate: bool = False,
) -> tuple[Floats, Floats, Array]:
    """`precision, recall, thresholds`, from the lowest score up, then precision 1 at recall 0.

    That last point has no threshold. `drop_intermediate` leaves out the inside of each vertical stretch.

    >>> precision_recall_curve([0, 1, 0, 1], [0.2, 0.2, 0.2, 0.9])
    (array([0.5, 1. , 1. ]), array([1. , 0.5, 0. ]), array([0.2, 0.9]))
    """
    curve = _Curve(y_true, y_score, pos_label, sample_weight)
    curve.warn_if_undefined("recall")

    def columns(cells: Cells, thresholds: Array) -> tuple[Floats, Floats, Array]:
        with counts.quietly():
            return counts.precision(cells), counts.sensitivity(cells), thresholds

    keep = None
    if options.flag("drop_intermediate", drop_intermediate):
        keep = _beside_positives(curve.whole)
        keep[0] = True
    origin = np.ones(1), np.zeros(1), curve.whole.scores[:1]
    precision, recall, thresholds = tabulate(curve, columns, keep=keep, origin=origin, reverse=True)
    return precision, recall, curve.source.restored(thresholds[:-1])


def det_curve(
    y_true: Data,
    y_score: Data,
    pos_label: PosLabel = None,
    sample_weight: Data = None,
    drop_intermediate: bool = False,
) -> tuple[Floats, Floats, Floats]:
    """`fpr, fnr, thresholds`, from the highest threshold with no miss up to the lowest with no false alarm.

    >>> det_curve([0, 1, 1], [0.2, 0.2, 0.9])
    (array([1., 0.]), array([0. , 0.5]), array([0.2, 0.9]))
    """
    curve = _Curve(y_true, y_score, pos_label, sample_weight)
    curve.warn_if_undefined("false negative rate", "false positive rate")

    def columns(cells: Cells, thresholds: Array) -> tuple[Floats, Floats, Array]:
        with counts.quietly():
            return counts.fpr(cells), counts.fnr(cells), thresholds.astype(np.float64, copy=False)

    tally = curve.whole
    keep = np.ones(len(tally.scores), bool)
    if options.flag("drop_intermediate", drop_intermediate):
        keep = _beside_positives(tally)
    first_alarm = int((tally.negative != 0).argmax())
    keep[: max(first_alarm - 1, 0)] = False
    keep[len(keep) - int((tally.positive[::-1] != 0).argmax()) :] = False
    origin = columns(nobody_flagged(*curve.totals), np.array([np.inf])) if first_alarm == 0 else None
    fpr, fnr, thresholds = tabulate(curve, columns, keep=keep, origin=origin, reverse=True)
    return fpr, fnr, thresholds


def auc(x: Data, y: Data) -> float:
    """The trapezoid area under the points of a curve, whose `x` must only rise or only fall.

    >>> auc([0, 0, 1], [0, 0.5, 1])
    0.75
    """
    across, up = require_vector(read_numbers(x, "x")), require_vector(read_numbers(y, "y"))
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
            "Sort the points by x, or use roc_auc_score if these are labels and scores."
        )
    return float(-area if falls else area)

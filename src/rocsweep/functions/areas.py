"""The areas under the ROC and precision-recall curves."""

import numpy as np

from rocsweep import tuning
from rocsweep.arrays import Data
from rocsweep.inputs import options
from rocsweep.inputs.column import KERNEL_DTYPES
from rocsweep.inputs.labels import PosLabel
from rocsweep.inputs.reading import Reading
from rocsweep.inputs.rows import Rows, read_rows
from rocsweep.kernels.labelled import all_pairs_auc
from rocsweep.metrics.metric import Metric, metric
from rocsweep.summaries.gather import summarize_rows
from rocsweep.undefined import warn

_ROC_AUC, _AVERAGE_PRECISION = metric("roc_auc"), metric("average_precision")
_RANKED = Reading()


def _binary(area: Metric, rows: Rows) -> float:
    summary = summarize_rows(rows, _RANKED, area.needs)
    value = float(area.of(summary)[0])
    if value != value:
        warn(f"{area} is undefined, and NaN, because {area.why_undefined(summary, 0)} in y_true.")
    return value


def _few_plain_rows(y_true: Data, y_score: Data) -> bool:
    """At this size the input layer costs several times the kernel, which makes its own checks."""
    return (
        type(y_true) is np.ndarray is type(y_score)
        and y_score.ndim == 1
        and len(y_score) <= tuning.ALL_PAIRS_ROWS
        and y_true.shape == y_score.shape
        and y_true.dtype in KERNEL_DTYPES
        and y_score.dtype in KERNEL_DTYPES
    )


def roc_auc_score(
    y_true: Data,
    y_score: Data,
    *,
    sample_weight: Data = None,
    max_fpr: float | None = None,
    pos_label: PosLabel = None,
) -> float:
    """The chance that a random positive scores above a random negative, with ties counting half.

    A pair weighs the product of its two weights. `max_fpr` gives the area up to that false positive rate,
    standardized so that chance is 0.5. With only one class the result is NaN, with a warning.

    >>> roc_auc_score([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8])
    0.75
    """
    plain = sample_weight is None and max_fpr is None and pos_label is None
    if plain and _few_plain_rows(y_true, y_score) and (value := all_pairs_auc(y_true, y_score)) >= 0:
        return value
    area = _ROC_AUC
    if max_fpr is not None and options.number("max_fpr", max_fpr, 0, 1, "(]") < 1:
        area = metric("partial_auc", fpr=(0, max_fpr), standardized=True)
    return _binary(area, read_rows(y_true, y_score, pos_label, sample_weight))


def average_precision_score(
    y_true: Data, y_score: Data, *, pos_label: PosLabel = 1, sample_weight: Data = None
) -> float:
    """The weighted mean, over the positives, of the precision when their score is the threshold.

    Tied rows share one precision, and nothing is interpolated. With no positives the result is NaN, with a
    warning.

    >>> average_precision_score([0, 1, 0, 1], [0.1, 0.4, 0.4, 0.4])
    0.6666666666666666
    """
    return _binary(_AVERAGE_PRECISION, read_rows(y_true, y_score, pos_label, sample_weight))

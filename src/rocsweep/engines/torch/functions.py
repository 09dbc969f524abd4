"""scikit-learn's functions on tensors. Each takes the arguments of its namesake on the host."""

from typing import Any

import numpy as np

from rocsweep.arrays import Data
from rocsweep.data.labels import PosLabel
from rocsweep.engines.torch.compacting import distinct_rows
from rocsweep.engines.torch.problem import read_device_problem
from rocsweep.engines.torch.tensors import or_host, read_tensor, read_weighting, require
from rocsweep.metrics.metric import Metric, metric
from rocsweep.sklearn import confusion


def _area(area: Metric, y_true: Data, y_score: Data, average: Any, weights: Data, pos_label: PosLabel) -> Any:
    require(average in ("macro", "weighted", None))
    options = {"score_type": "score", "average": average or "macro", "pos_label": pos_label}
    problem = read_device_problem(y_true, y_score, sample_weight=weights, **options)
    (measured,) = problem.measure([area])
    require(not np.isnan(measured.per_class).any())  # the host says why it is undefined
    return measured.per_class[:, 0] if problem.is_multiclass and average is None else float(measured.value[0])


def _columns(y_score: Data) -> int:
    shape = np.shape(y_score) if hasattr(y_score, "shape") else ()
    return shape[1] if len(shape) == 2 else 1


@or_host
def roc_auc_score(
    y_true: Data,
    y_score: Data,
    *,
    average: Any = "macro",
    sample_weight: Data = None,
    max_fpr: Any = None,
    multi_class: str = "raise",
    labels: Data = None,
    pos_label: PosLabel = None,
) -> Any:
    columns, area = _columns(y_score), metric("roc_auc")
    require(labels is None and columns != 2 and multi_class in (("raise", "ovr", "ovo") if columns == 1 else ("ovr",)))
    if max_fpr is not None:
        require(columns == 1 and isinstance(max_fpr, float) and 0 < max_fpr < 1)
        area = metric("partial_auc", fpr=(0, max_fpr), standardized=True)
    return _area(area, y_true, y_score, average, sample_weight, pos_label)


@or_host
def average_precision_score(
    y_true: Data, y_score: Data, *, average: Any = "macro", pos_label: PosLabel = 1, sample_weight: Data = None
) -> Any:
    columns = _columns(y_score)
    require(columns == 1 or (columns > 2 and type(pos_label) is int and pos_label == 1))
    chosen = pos_label if columns == 1 else None
    return _area(metric("average_precision"), y_true, y_score, average, sample_weight, chosen)


@or_host
def confusion_matrix(y_true: Data, y_pred: Data, *, sample_weight: Data = None, **options: Any) -> Any:
    """The host arranges the matrix from the mass of each distinct pair of labels."""
    columns = [read_tensor(y_true, y_pred), read_tensor(y_pred, y_pred)]
    (truth, predicted), masses = distinct_rows(columns, read_weighting(y_pred, sample_weight, None).masses)
    if sample_weight is not None and not sample_weight.is_floating_point():
        require(masses.max() < 2**53)
        masses = masses.long()  # whole weights give a matrix of integers
    return confusion.confusion_matrix(truth, predicted, sample_weight=masses, **options)

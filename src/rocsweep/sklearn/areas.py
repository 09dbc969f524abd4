"""The areas under the ROC and precision-recall curves."""

from typing import Any, Literal, NoReturn

import numpy as np

from rocsweep import tuning
from rocsweep.arrays import Data
from rocsweep.data import options
from rocsweep.data.column import Column, require_same_length
from rocsweep.data.containers import is_dask, library_of, read
from rocsweep.data.labels import PosLabel, is_label_set, read_binary_labels
from rocsweep.data.numbers import read_numbers, read_quantities
from rocsweep.data.rows import read_rows
from rocsweep.engines.selection import home_of, weighted_rows
from rocsweep.metrics.metric import Metric, metric
from rocsweep.sklearn import elsewhere
from rocsweep.sklearn.columns import match_columns
from rocsweep.sklearn.several_areas import RANKED, ROC_AUC, Average, of_indicators, one_vs_one, one_vs_rest
from rocsweep.sklearn.signatures import area_score, roc_score
from rocsweep.sorting.few_rows import few_rows_area
from rocsweep.summaries.gather import summarize_rows
from rocsweep.summaries.summary import Summary
from rocsweep.undefined import warn

_AVERAGE_PRECISION = metric("average_precision")


def _binary(area: Metric, truth: Column, scores: Column, pos_label: PosLabel, sample_weight: Data | None) -> float:
    if "tally" not in area.needs and len(truth) == len(scores) <= tuning.FEW_ROWS:
        ones = truth.values
        if truth.categories is not None or not _is_default(pos_label):
            ones = read_binary_labels(truth, pos_label).mask(slice(None))
        weights = None if sample_weight is None else read_quantities(sample_weight, "sample_weight").values
        if (quick := few_rows_area(ones, scores.values, weights, area is not ROC_AUC)) is not None:
            return quick
        sample_weight = weights
    return _value(area, summarize_rows(read_rows(truth, scores, pos_label, sample_weight), RANKED, area.needs))


def _value(area: Metric, summary: Summary) -> float:
    value = float(area.of(summary)[0])
    if value != value:
        warn(f"{area} is undefined, and NaN, because {area.why_undefined(summary, 0)} in y_true.")
    return value


def _is_default(pos_label: PosLabel) -> bool:
    return pos_label is None or (type(pos_label) is int and pos_label == 1)


def _read(y_true: Any, y_score: Data, average: Average) -> tuple[Column, Column]:
    if average != "macro":
        options.one_of("average", average, ("micro", "macro", "samples", "weighted", None))
    if type(y_true) is not np.ndarray and library_of(y_true) == "scipy":
        y_true = y_true.toarray()  # no larger than the scores
    return read(y_true, "y_true"), read_numbers(y_score, "y_score")


def _from_elsewhere(
    area: Metric, given: dict[str, Any], average: Average, pos_label: PosLabel, labels: Any, multi_class: str | None
) -> Any:
    """For Dask collections and CUDA tensors. None if the rows must come into memory, and `given` then holds them."""
    options.one_of("average", average, ("micro", "macro", "samples", "weighted", None))
    y_true, y_score, weights = given.values()
    is_vector, width = elsewhere.width_of(y_true) == 1, elsewhere.width_of(y_score)
    if is_vector and width == 1:
        summary = elsewhere.binary_summary(area, y_true, y_score, pos_label, weights)
        return None if summary is None else _value(area, summary)
    is_plain = is_vector and width > 2 and _is_default(pos_label) and area in (ROC_AUC, _AVERAGE_PRECISION)
    if is_plain and multi_class in ("ovr", None) and average != "samples":
        return elsewhere.one_vs_rest(
            area, y_true, y_score, average, weights, labels, "raise" if multi_class else "keep"
        )
    if is_plain and multi_class == "raise":
        _raise_multi_class(width)
    if is_vector and multi_class == "ovo" and any(map(is_dask, given.values())):
        raise ValueError(
            "multi_class='ovo' needs the rows themselves, which stay spread over a Dask collection. "
            "Pass multi_class='ovr', or call .compute() first."
        )
    given |= weighted_rows("This kind of area", **given)
    return None


def _raise_multi_class(width: int) -> NoReturn:
    raise ValueError(
        f"multi_class must be in ('ovo', 'ovr') when y_score has {width} columns, but is 'raise'. "
        "Pass 'ovr' for each class against the rest, or 'ovo' for each pair of classes."
    )


def _refuse_pos_label(pos_label: PosLabel, truth: Column) -> None:
    if is_label_set(pos_label) or pos_label not in (None, 1):
        kind = "multiclass" if truth.values.ndim == 1 else "multilabel-indicator"
        raise ValueError(
            f"Parameter pos_label is fixed to 1 for {kind} y_true, as each column of y_score has its own positive "
            f"class, but is {pos_label!r}. Leave it out, or pass one column."
        )


@roc_score
def roc_auc_score(
    y_true: Data,
    y_score: Data,
    *,
    average: Average = "macro",
    sample_weight: Data | None = None,
    max_fpr: float | None = None,
    multi_class: Literal["raise", "ovr", "ovo"] = "raise",
    labels: Data | None = None,
    pos_label: PosLabel = None,
) -> Any:
    """The area under the ROC curve.

    This is the chance that a random positive scores above a random negative, with ties counting half. A pair weighs
    the product of its two weights.

    Parameters
    ----------
    y_true : array-like of shape (n,), or indicator matrix of shape (n, n_labels)
        The true classes, or 0 and 1 for each label of multilabel data.
    y_score : array-like of shape (n,) or (n, n_classes)
        Scores that are higher for the positive class, or a column for each class or label. Columns are the classes
        in sorted order, unless a data frame's headers name them. Each column is ranked as it is, so rows need not
        sum to 1.
    average : {"macro", "weighted", "micro", "samples"} or None, default "macro"
        How to combine the columns: their mean, their mean by the weight of their positives, the value of all the
        cells pooled, or the mean over the rows of multilabel data. None gives each column's value.
    sample_weight : array-like of shape (n,), optional
        The weight of each row, which is not negative. A weight of 2 counts the row twice, and 0 leaves it out.
    max_fpr : float in (0, 1], optional
        Give the area up to this false positive rate, standardized so that chance is 0.5 and perfect is 1. Not for
        multiclass data.
    multi_class : {"raise", "ovr", "ovo"}, default "raise"
        For multiclass data, take each class against the rest (`"ovr"`) or each pair of classes (`"ovo"`). Pairs
        take no weights, and only the `"macro"` and `"weighted"` averages.
    labels : array-like, optional
        The class of each column, for when `y_true` lacks one. They must be in sorted order, unless the headers
        agree with them or `y_true` holds ordered categories.
    pos_label : label or set of labels, optional
        The positive class of a single column of scores. It may be left out when the labels are 0 and 1, -1 and 1,
        or booleans.

    Returns
    -------
    float or ndarray
        The area, or one for each class if `average` is None. It is NaN, with a warning, without both positives and
        negatives.

    Examples
    --------
    >>> roc_auc_score([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8])
    0.75
    """
    if average != "macro" or multi_class != "raise":
        options.one_of("multi_class", multi_class, ("raise", "ovr", "ovo"))
    elif max_fpr is None and pos_label is None:  # noqa: SIM102
        if (quick := few_rows_area(y_true, y_score, sample_weight, False)) is not None:
            return quick
    area = ROC_AUC
    if max_fpr is not None and options.number("max_fpr", max_fpr, 0, 1, "(]") < 1:
        area = metric("partial_auc", fpr=(0, max_fpr), standardized=True)
    if home_of(y_true, y_score, sample_weight):
        given: dict[str, Any] = {"y_true": y_true, "y_score": y_score, "sample_weight": sample_weight}
        if (found := _from_elsewhere(area, given, average, pos_label, labels, multi_class)) is not None:
            return found
        y_true, y_score, sample_weight = given.values()
    truth, scores = _read(y_true, y_score, average)
    if truth.values.ndim == 1 and (scores.values.ndim == 1 or (scores.values.shape[1], multi_class) == (2, "raise")):
        return _binary(area, truth, scores, pos_label, sample_weight)
    _refuse_pos_label(pos_label, truth)
    if truth.values.ndim == 2:
        return of_indicators(area, truth, scores, average, sample_weight)
    if area is not ROC_AUC:
        raise ValueError(
            f"Partial AUC computation not available in multiclass setting: max_fpr must be None, but is {max_fpr}. "
            "For each class's partial area, pass y_true as an indicator matrix."
        )
    if multi_class == "raise":
        _raise_multi_class(scores.values.shape[1])
    require_same_length(truth, scores)
    codes, scores = match_columns(truth, scores, labels, "raise")
    if multi_class == "ovo":
        return one_vs_one(codes, scores, average, sample_weight)
    options.one_of("average", average, ("micro", "macro", "weighted", None))
    return one_vs_rest(area, codes, scores, average, sample_weight)


@area_score
def average_precision_score(
    y_true: Data,
    y_score: Data,
    *,
    average: Average = "macro",
    pos_label: PosLabel = 1,
    sample_weight: Data | None = None,
    labels: Data | None = None,
) -> Any:
    """The area under the precision-recall curve, taken in steps.

    This is the weighted mean, over the positives, of the precision when their score is the threshold. Tied rows
    share one precision, and nothing is interpolated. Several classes are each taken against the rest.

    Parameters
    ----------
    y_true : array-like of shape (n,), or indicator matrix of shape (n, n_labels)
        The true classes, or 0 and 1 for each label of multilabel data.
    y_score : array-like of shape (n,) or (n, n_classes)
        Scores that are higher for the positive class, or a column for each class or label. Columns are the classes
        in sorted order, unless a data frame's headers name them. Each column is ranked as it is, so rows need not
        sum to 1.
    average : {"macro", "weighted", "micro", "samples"} or None, default "macro"
        How to combine the columns: their mean, their mean by the weight of their positives, the value of all the
        cells pooled, or the mean over the rows of multilabel data. None gives each column's value.
    pos_label : label or set of labels, default 1
        The positive class of a single column of scores.
    sample_weight : array-like of shape (n,), optional
        The weight of each row, which is not negative. A weight of 2 counts the row twice, and 0 leaves it out.
    labels : array-like, optional
        The class of each column, in any order, for when `y_true` lacks one or the columns are not sorted.

    Returns
    -------
    float or ndarray
        The average precision, or one for each class if `average` is None. It is NaN, with a warning, without
        positives.

    Examples
    --------
    >>> average_precision_score([0, 1, 0, 1], [0.1, 0.4, 0.4, 0.4])
    0.6666666666666666
    """
    if average == "macro" and _is_default(pos_label):  # noqa: SIM102
        if (quick := few_rows_area(y_true, y_score, sample_weight, True)) is not None:
            return quick
    if home_of(y_true, y_score, sample_weight):
        given: dict[str, Any] = {"y_true": y_true, "y_score": y_score, "sample_weight": sample_weight}
        if (found := _from_elsewhere(_AVERAGE_PRECISION, given, average, pos_label, labels, None)) is not None:
            return found
        y_true, y_score, sample_weight = given.values()
    truth, scores = _read(y_true, y_score, average)
    if truth.values.ndim == 1 and scores.values.shape[1:] in ((), (2,)):
        return _binary(_AVERAGE_PRECISION, truth, scores, pos_label, sample_weight)
    _refuse_pos_label(pos_label, truth)
    if truth.values.ndim == 2:
        return of_indicators(_AVERAGE_PRECISION, truth, scores, average, sample_weight)
    require_same_length(truth, scores)
    codes, scores = match_columns(truth, scores, labels, "keep")
    return one_vs_rest(_AVERAGE_PRECISION, codes, scores, average, sample_weight)

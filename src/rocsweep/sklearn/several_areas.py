"""Areas under curves for a matrix of scores: multiclass and multilabel data."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from rocsweep import threads, tuning
from rocsweep.arrays import Array, Data, Floats, Mask
from rocsweep.data import options
from rocsweep.data.column import Column, listed, require_same_length
from rocsweep.data.indicators import aligned_with, indicator_marks
from rocsweep.data.matrix import split_columns
from rocsweep.data.rows import Weighting, marked_rows, read_weighting
from rocsweep.data.score_spec import ScoreSpec
from rocsweep.metrics.metric import Metric, metric
from rocsweep.metrics.pool import over_classes
from rocsweep.sklearn.signatures import Mean
from rocsweep.summaries.gather import summarize_rows
from rocsweep.summaries.losses import class_weights
from rocsweep.summaries.matrices import pairs_won, summarize_lines
from rocsweep.summaries.summary import Summary
from rocsweep.summaries.sums import ignore_float_errors
from rocsweep.undefined import warn

Average: TypeAlias = Mean | None
ROC_AUC = metric("roc_auc")
RANKED = ScoreSpec()


def of_indicators(area: Metric, truth: Column, scores: Column, average: Average, sample_weight: Data | None) -> Any:
    require_same_length(truth, scores)
    scores = aligned_with(truth, scores)
    marks = indicator_marks(truth, scores)
    return _averaged(area, lambda j: marks[:, j], scores, average, read_weighting(truth, sample_weight, None))


def one_vs_rest(area: Metric, codes: Array, scores: Column, average: Average, sample_weight: Data | None) -> Any:
    """`codes` holds the column of each row's true class."""
    numbers = np.arange(scores.values.shape[1], dtype=np.min_scalar_type(scores.values.shape[1]))
    codes = codes.astype(numbers.dtype)

    def marks_of(j: int | slice) -> Mask:
        return np.equal.outer(codes, numbers[j])  # type: ignore[no-any-return]

    return _averaged(area, marks_of, scores, average, read_weighting(Column("y_true", codes), sample_weight, None))


def _averaged(
    area: Metric, marks_of: Callable[[Any], Mask], scores: Column, average: Average, weighting: Weighting
) -> Any:
    """`marks_of` gives the positives in one column, or in a slice of the columns."""
    values, weights, everything = scores.values, weighting.total_weights, slice(None)
    shares, unit = None, "columns"
    scores.refuse_missing()
    if average == "micro":
        repeated = None if weights is None else weights.repeat(values.shape[1])
        pooled = Column(scores.name, values.ravel())
        rows = marked_rows(marks_of(everything).ravel(), pooled, Weighting(repeated, None, repeated))
        summary = summarize_rows(rows, RANKED, area.needs)
    elif average == "samples":
        summary, shares, unit = summarize_lines(values, marks_of(everything), None, RANKED, area.needs), weights, "rows"
    elif len(values) <= tuning.RANGE_ROWS // 8:  # one sort serves many short columns
        summary = summarize_lines(values.T, marks_of(everything).T, weights, RANKED, area.needs)
    else:
        columns = split_columns(scores)

        def summarize(j: int) -> Summary:
            rows = marked_rows(np.ascontiguousarray(marks_of(j)), columns[j], weighting)
            return summarize_rows(rows, RANKED, area.needs)

        summary = Summary.concatenate(threads.run(summarize, range(len(columns)), rows=values.size))
    return mean_area(area, summary, average, shares, unit)


def mean_area(
    area: Metric, summary: Summary, average: Average, shares: Floats | None = None, unit: str = "columns"
) -> Any:
    """From a summary with a segment for each column or row, or with one in all for the micro average."""
    areas: Any = area.of(summary)
    if average == "weighted":
        shares = summary.positives
    with ignore_float_errors():
        mean = float(areas.sum() / len(areas) if shares is None else over_classes.mean(areas, shares))
    if mean != mean:
        lost = np.flatnonzero(areas != areas)
        lost = lost if shares is None or not shares[lost].any() else lost[shares[lost] > 0]
        where = "" if average == "micro" else f" for {unit} {listed(lost)}"
        warn(f"{area} is undefined, and NaN,{where} because {area.why_undefined(summary, lost[0])} in y_true.")
    return areas if average is None else mean


def one_vs_one(codes: Array, scores: Column, average: Average, sample_weight: Data | None) -> float:
    """Hand and Till's mean over the pairs of classes that occur, or the mean by each pair's number of rows."""
    if average is None:
        raise NotImplementedError("average=None is not implemented for multi_class='ovo'. Use 'macro' or 'weighted'.")
    options.one_of("average", average, ("macro", "weighted"))
    if sample_weight is not None:
        raise ValueError(
            "sample_weight is not supported for multiclass one-vs-one ROC AUC. Leave it out, or use multi_class='ovr'."
        )
    classes = scores.values.shape[1]
    codes = codes.astype(np.int32)
    scores.refuse_missing()
    sizes: Array = class_weights(codes, classes, None)
    present, columns = np.flatnonzero(sizes).tolist(), split_columns(scores)
    if len(present) < 2:
        warn("roc_auc is undefined, and NaN, because there is only one class in y_true.")
        return np.nan
    rivals = sizes[present].astype(np.float64)

    def against_each(place: int) -> Floats:
        own = present[place]
        areas = pairs_won(columns[own].values, codes, own, classes)[present] / (rivals[place] * rivals)
        shares = rivals[place] + rivals if average == "weighted" else np.ones(len(rivals))
        shares[place] = 0
        return np.array([(areas * shares).sum(), shares.sum()])

    summed, total = np.transpose(threads.run(against_each, range(len(present)), rows=scores.values.size))
    return float(summed.sum() / total.sum())

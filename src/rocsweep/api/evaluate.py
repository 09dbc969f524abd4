"""`evaluate`: every metric from at most one sort."""

from collections.abc import Iterable
from typing import Any, TypedDict, Unpack, overload

import numpy as np

from rocsweep.api.reporting import choose_metrics, make_report
from rocsweep.arrays import Data, Floats, Keys
from rocsweep.backends import offloadable
from rocsweep.data.labels import PosLabel
from rocsweep.data.score_spec import ScoreType
from rocsweep.inference.intervals import with_intervals
from rocsweep.inference.settings import Method, Seed, Settings, settings_if_wanted
from rocsweep.inference.sweeping import needs_order
from rocsweep.metrics.metric import MetricLike
from rocsweep.problems.arguments import Missing, read_problem
from rocsweep.problems.measuring import measure
from rocsweep.problems.outcome import point_outcomes
from rocsweep.problems.problem import Average, BinaryProblem, MulticlassProblem, Problem
from rocsweep.results.confusion import ConfusionMatrix
from rocsweep.results.report import Report
from rocsweep.summaries.confusion import count_among

Metrics = MetricLike | Iterable[MetricLike] | None
MAX_REPORTED_CLASSES = 1000  # for the confusion matrix, which grows as their square


class _Options(TypedDict, total=False):
    threshold: float | None
    pos_label: PosLabel
    higher_is_positive: bool
    sample_weight: Data
    counts: Data
    missing: Missing
    score_type: ScoreType
    labels: Data
    average: Average
    confidence_level: float | None
    method: Method
    n_resamples: int
    stratified: bool
    cluster: Data
    rng: Seed
    progress: bool | None


@overload
def evaluate(
    y_true: Data, y_score: Data, metrics: Metrics = None, *, by: None = None, **options: Unpack[_Options]
) -> Report[float]: ...
@overload
def evaluate(
    y_true: Data, y_score: Data, metrics: Metrics = None, *, by: Keys, **options: Unpack[_Options]
) -> Report[Floats]: ...
@offloadable
def evaluate(
    y_true: Data,
    y_score: Data,
    metrics: Metrics = None,
    *,
    threshold: float | None = None,
    pos_label: PosLabel = None,
    higher_is_positive: bool = True,
    sample_weight: Data = None,
    counts: Data = None,
    by: Data = None,
    missing: Missing = "raise",
    score_type: ScoreType = "auto",
    labels: Data = None,
    average: Average = "macro",
    confidence_level: float | None = None,
    method: Method = "auto",
    n_resamples: int = 2000,
    stratified: bool = False,
    cluster: Data = None,
    rng: Seed = None,
    progress: bool | None = None,
) -> Report[Any]:
    """A report of `metrics`, or of the default ones that this type of score supports.

    A row is flagged when `y_score >= threshold`, or `<=` with `higher_is_positive=False`. `sample_weight`
    weighs each observation, while `counts` says how many observations a row stands for. A `y_score` with a
    column for each class gives the `average` over classes, and `per_class`. With `by`, each figure is an array
    over the sorted groups. `confidence_level` adds intervals. What is undefined is NaN, with one warning.

    >>> report = evaluate([0, 0, 1, 1], [0.1, 0.6, 0.55, 0.8])
    >>> report["roc_auc"].value, report["recall"].value, report["fp"].value
    (0.75, 1.0, 1)
    """
    settings = settings_if_wanted(confidence_level, method, n_resamples, stratified, rng, progress)
    problem = read_problem(
        y_true,
        y_score,
        threshold=threshold,
        pos_label=pos_label,
        higher_is_positive=higher_is_positive,
        sample_weight=sample_weight,
        counts=counts,
        by=by,
        cluster=cluster,
        missing=missing,
        score_type=score_type,
        labels=labels,
        average=average,
    )
    return evaluate_problem(problem, metrics, settings)


def evaluate_problem(problem: Problem, metrics: Metrics, settings: Settings | None = None) -> Report[Any]:
    several = problem if isinstance(problem, MulticlassProblem) else None
    chosen = choose_metrics(metrics, problem.spec, multiclass=several is not None)
    measured = measure(problem, chosen, keep_order=settings is not None and needs_order(problem, chosen, settings))
    outcomes = point_outcomes(problem, measured) if settings is None else with_intervals(problem, measured, settings)
    return make_report(
        measured,
        outcomes,
        problem.spec,
        pos_label=problem.pos_label if isinstance(problem, BinaryProblem) else None,
        groups=None if problem.groups is None else problem.groups.classes,
        labels=None if several is None else several.classes.copy(),
        confusion=_confusion(several) if several and any(metric.name == "tp" for metric in chosen) else None,
        dropped=problem.dropped,
    )


def _confusion(problem: MulticlassProblem) -> ConfusionMatrix | None:
    size, weights = len(problem.classes), problem.weighting.weights
    if problem.groups is not None or size > MAX_REPORTED_CLASSES:
        return None
    matrix = count_among(problem.label_pair, list(range(size)))[:-1, :-1]
    return ConfusionMatrix(problem.classes.copy(), matrix if weights is not None else matrix.astype(np.int64))

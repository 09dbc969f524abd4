"""`evaluate` and `bootstrap` on tensors. Each takes the arguments of its namesake on the host.

The seed is taken from a copy of `rng`, and a generator is advanced only once it is certain that the host will not
take over. So either of them gives the same result.
"""

import copy
from collections.abc import Iterator
from typing import Any

import numpy as np

from rocsweep.api.evaluate import MAX_REPORTED_CLASSES, Metrics
from rocsweep.api.reporting import choose_metrics, make_report
from rocsweep.arrays import Data
from rocsweep.engines.torch.intervals import outcomes_with_intervals, require_intervals_possible
from rocsweep.engines.torch.problem import read_device_problem
from rocsweep.engines.torch.tensors import or_host, require
from rocsweep.inference.settings import Method, Seed, read_seed, read_settings, settings_if_wanted
from rocsweep.metrics.metric import as_metric
from rocsweep.problems.measuring import warn_undefined
from rocsweep.problems.outcome import point_outcome
from rocsweep.problems.problem import BinaryProblem, MulticlassProblem
from rocsweep.results.estimate import Estimate
from rocsweep.results.report import Report


@or_host
def evaluate(
    y_true: Data,
    y_score: Data,
    metrics: Metrics = None,
    *,
    confidence_level: float | None = None,
    method: Method = "auto",
    n_resamples: int = 2000,
    stratified: bool = False,
    rng: Seed = None,
    progress: bool | None = None,
    **arguments: Any,
) -> Report[Any]:
    require(not isinstance(metrics, Iterator))  # it could not be read again by the host
    problem = read_device_problem(y_true, y_score, **arguments)
    miniature = problem.miniature
    chosen = choose_metrics(metrics, miniature.spec, multiclass=problem.is_multiclass)
    settings = settings_if_wanted(confidence_level, method, n_resamples, stratified, copy.deepcopy(rng), progress)
    if settings is not None:
        require_intervals_possible(problem, chosen, settings)
    measured = problem.measure(chosen)
    if settings is None:
        sizes, weighted = np.array([problem.observations]), problem.weighting.weights is not None
        outcomes = [point_outcome(one, sizes, weighted=weighted) for one in measured]
    else:
        outcomes = outcomes_with_intervals(problem, measured, settings)
        read_seed(rng)
    if isinstance(miniature, BinaryProblem):
        return make_report(measured, outcomes, miniature.spec, pos_label=miniature.pos_label)
    assert isinstance(miniature, MulticlassProblem)
    shown = len(miniature.classes) <= MAX_REPORTED_CLASSES and any(metric.name == "tp" for metric in chosen)
    confusion = problem.confusion() if shown else None
    return make_report(measured, outcomes, miniature.spec, labels=miniature.classes.copy(), confusion=confusion)


@or_host
def bootstrap(
    y_true: Data,
    y_score: Data,
    metric: Any = "roc_auc",
    *,
    n_resamples: int = 2000,
    confidence_level: float = 0.95,
    method: Method = "auto",
    stratified: bool = False,
    rng: Seed = None,
    progress: bool | None = None,
    **arguments: Any,
) -> Estimate[Any]:
    require(not callable(metric))
    settings = read_settings(confidence_level, method, n_resamples, stratified, copy.deepcopy(rng), progress)
    problem = read_device_problem(y_true, y_score, **arguments)
    chosen = choose_metrics(as_metric(metric), problem.miniature.spec, multiclass=problem.is_multiclass)
    require_intervals_possible(problem, chosen, settings)
    measured = problem.measure(chosen)
    (outcome,) = outcomes_with_intervals(problem, measured, settings, resample=True)
    read_seed(rng)
    warn_undefined(measured)
    return outcome.estimate

"""`bootstrap`: one metric's interval, with its replicates."""

from typing import Any

from rocsweep.arrays import Data
from rocsweep.backends import offloadable
from rocsweep.inference.intervals import with_intervals
from rocsweep.inference.settings import Method, Seed, read_settings
from rocsweep.metrics.metric import MetricLike, as_metric, require_support
from rocsweep.problems.arguments import read_problem
from rocsweep.problems.measuring import measure, warn_undefined
from rocsweep.problems.problem import MulticlassProblem
from rocsweep.results.estimate import Estimate


@offloadable
def bootstrap(
    y_true: Data,
    y_score: Data,
    metric: MetricLike = "roc_auc",
    *,
    n_resamples: int = 2000,
    confidence_level: float = 0.95,
    method: Method = "auto",
    stratified: bool = False,
    rng: Seed = None,
    progress: bool | None = None,
    **arguments: Any,
) -> Estimate[float]:
    """A metric with its bootstrap interval. The rows are sorted once, and each replicate reweights them."""
    settings = read_settings(confidence_level, method, n_resamples, stratified, rng, progress)
    problem, chosen = read_problem(y_true, y_score, **arguments), [as_metric(metric)]
    require_support(chosen, problem.reading, multiclass=isinstance(problem, MulticlassProblem))
    measured = measure(problem, chosen, keep_order=True)
    warn_undefined(measured)
    return with_intervals(problem, measured, settings)[0].estimate

"""`delong`: the AUC's interval, with no resampling."""

from typing import Literal, get_args

import numpy as np
from scipy.special import ndtri

from rocsweep.arrays import Data
from rocsweep.backends import offloadable
from rocsweep.data import options
from rocsweep.data.labels import PosLabel
from rocsweep.data.score_spec import ScoreType
from rocsweep.inference.influence import measure_in_order
from rocsweep.inference.intervals import Interval
from rocsweep.inference.sampling import require_clusters
from rocsweep.inference.scored import Spread
from rocsweep.inference.spreads import Spreads, Target
from rocsweep.metrics.metric import metric, require_support
from rocsweep.problems.arguments import Missing, read_problem, require_binary
from rocsweep.problems.measuring import warn_undefined
from rocsweep.problems.outcome import point_outcomes
from rocsweep.results.estimate import Estimate
from rocsweep.undefined import warn

Shape = Literal["auto", "wald"]
ONE_UNIT = "a class has only one observation or lies in one cluster"


@offloadable
def delong(
    y_true: Data,
    y_score: Data,
    *,
    confidence_level: float = 0.95,
    interval: Shape = "auto",
    cluster: Data = None,
    pos_label: PosLabel = None,
    higher_is_positive: bool = True,
    sample_weight: Data = None,
    counts: Data = None,
    missing: Missing = "raise",
    score_type: ScoreType = "auto",
) -> Estimate[float]:
    """The AUC with DeLong's standard error, or Obuchowski's if the rows come in clusters.

    `interval="wald"` is the AUC plus and minus so many standard errors, cut off at 0 and 1, as in pROC. It covers
    too little in small samples and near 1. The default is a score interval, which does not.

    >>> auc = delong([0, 0, 0, 1, 1, 1], [1, 2, 4, 3, 5, 6])
    >>> round(auc.value, 3), round(auc.std_error, 3)
    (0.889, 0.157)
    """
    level = options.confidence_level(confidence_level)
    options.one_of("interval", interval, get_args(Shape))
    problem = read_problem(
        y_true,
        y_score,
        cluster=cluster,
        pos_label=pos_label,
        higher_is_positive=higher_is_positive,
        sample_weight=sample_weight,
        counts=counts,
        missing=missing,
        score_type="score" if score_type == "auto" else score_type,
    )
    require_clusters(require_binary(problem, "delong"))
    require_support([metric("roc_auc")], problem.spec)
    measured = [measure_in_order(problem, metric("roc_auc"))]
    warn_undefined(measured)
    spread = Spreads(problem).analytic(Target(measured[0]))
    return delong_estimate(point_outcomes(problem, measured)[0].estimate, spread, level, interval)


def delong_estimate(point: Estimate[float], spread: Spread, level: float, interval: Shape) -> Estimate[float]:
    found = Interval.of(spread, level)
    if np.isnan(spread.variance) and not np.isnan(spread.value):
        warn(f"DeLong's standard error is undefined, and so NaN, because {ONE_UNIT}.")
    if interval == "wald":
        low, high = np.clip(spread.value + np.array([-1, 1]) * ndtri((1 + level) / 2) * found.std_error, 0, 1)
        found = Interval(low, high, found.std_error, "delong wald")
    return found.around(point, level)

"""The classical intervals for the metrics that are a share of observations."""

import numpy as np
from scipy.special import betaincinv, ndtri

from rocsweep.arrays import Floats
from rocsweep.inference.scored import wilson_shift
from rocsweep.metrics.catalogue import CATALOGUE
from rocsweep.metrics.counts import ignore_float_errors
from rocsweep.problems.measuring import Measurement
from rocsweep.problems.problem import Problem

METHODS = ("wilson", "clopper_pearson")


def require_proportion(problem: Problem, one: Measurement, method: str) -> None:
    definition = one.metric.definition
    if definition.proportion is None or one.metric.parameters:
        names = ", ".join(d.name for d in CATALOGUE if d.proportion)
        raise ValueError(
            f"method={method!r} is for plain proportions ({names}), but {one.metric} is not one. "
            'Ask for those metrics only, or pass method="auto".'
        )
    if one.is_multiclass and one.metric.name != "accuracy":
        raise ValueError(
            f"method={method!r} is for plain proportions, but {one.metric} is averaged over classes here. "
            'Pass method="auto".'
        )
    require_plain_rows(problem, method)


def require_plain_rows(problem: Problem, method: str) -> None:
    if problem.weighting.weights is not None or problem.clusters is not None:
        raise ValueError(
            f"method={method!r} counts equal, independent observations, so it would ignore "
            f'{"sample_weight" if problem.clusters is None else "cluster"}. Pass method="auto", which honours it.'
        )


def proportion_interval(
    method: str, successes: Floats, failures: Floats, level: float
) -> tuple[Floats, Floats, Floats]:
    """The two ends and the standard error."""
    with ignore_float_errors():
        trials = successes + failures
        share = successes / trials
        variance = share * (1 - share) / trials
        if method == "wilson":
            deviate = ndtri((1 + level) / 2)
            shifts = (wilson_shift(share, 1 - share, 1 / trials, side * deviate) for side in (-1, 1))
            low, high = (np.clip(share + shift, 0, 1) for shift in shifts)
        else:
            low = np.where(successes == 0, share, betaincinv(successes, failures + 1, (1 - level) / 2))
            high = np.where(failures == 0, share, betaincinv(successes + 1, failures, (1 + level) / 2))
    return low, high, np.sqrt(variance)

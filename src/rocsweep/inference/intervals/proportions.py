"""The classical intervals for the metrics that are a share of observations."""

from typing import Any

import numpy as np
from scipy.special import betaincinv, ndtri

from rocsweep.data.plan import Plan
from rocsweep.engines.base import Engine
from rocsweep.inference.intervals.interval import Interval
from rocsweep.kernels.intervals import wilson_shift
from rocsweep.metrics.catalogue import CATALOGUE
from rocsweep.metrics.measurement import Estimand
from rocsweep.metrics.metric import Metric
from rocsweep.metrics.pool import Pool
from rocsweep.summaries.sums import ignore_float_errors

METHODS = ("wilson", "clopper_pearson")


def require_proportion(metric: Metric, plan: Plan, method: str) -> None:
    definition = metric.definition
    if definition.proportion is None or metric.parameters:
        names = ", ".join(d.name for d in CATALOGUE if d.proportion)
        raise ValueError(
            f"method={method!r} is for plain proportions ({names}), but {metric} is not one. "
            'Ask for those metrics only, or pass method="auto".'
        )
    if plan.multilabel or (plan.is_multiclass and not (definition.multiclass and definition.multiclass.proportion)):
        raise ValueError(
            f"method={method!r} is for plain proportions, but {metric} is averaged over classes here. "
            'Pass method="auto".'
        )


def require_plain_rows(engine: Engine, weighted: bool, method: str) -> None:
    clustered = engine.is_clustered
    if weighted or clustered:
        raise ValueError(
            f"method={method!r} counts equal, independent observations, so it would ignore "
            f'{"cluster" if clustered else "sample_weight"}. Pass method="auto", which honours it.'
        )


def proportion_interval(estimand: Estimand, engine: Engine, method: str, level: float) -> Interval:
    """For a metric that `require_proportion` has passed."""
    summary, definition = estimand.summary, estimand.metric.definition
    require_plain_rows(engine, summary.weighted, method)
    facts: Any = definition.multiclass if estimand.is_pooled else definition
    successes, failures = map(Pool(summary.axes.labels if estimand.is_pooled else 1), facts.proportion(summary.cells))
    with ignore_float_errors():
        trials = successes + failures
        share = successes / trials
        variance = share * (1 - share) / trials
        if method == "wilson":
            quantile = ndtri((1 + level) / 2)
            shifts = (wilson_shift(share, 1 - share, 1 / trials, side * quantile) for side in (-1, 1))
            low, high = (np.clip(share + shift, 0, 1) for shift in shifts)
        else:
            low = np.where(successes == 0, share, betaincinv(successes, failures + 1, (1 - level) / 2))
            high = np.where(failures == 0, share, betaincinv(successes + 1, failures, (1 + level) / 2))
    return Interval(low, high, np.sqrt(variance), method)

"""Give measurements their intervals."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from rocsweep.inference.collapsing import collapsed
from rocsweep.inference.engine import Engine
from rocsweep.inference.progress import Progress
from rocsweep.inference.replicates import bootstrap_interval
from rocsweep.inference.settings import Settings
from rocsweep.problems.measuring import Measurement, measure
from rocsweep.problems.outcome import Outcome, point_outcomes
from rocsweep.problems.problem import Problem
from rocsweep.results.estimate import Estimate


def with_intervals(problem: Problem, measured: Sequence[Measurement], settings: Settings) -> list[Outcome]:
    """`measured` comes from `measure(problem, ..., keep_order=True)`. Each group is a sample of its own."""
    metrics = [one.metric for one in measured]
    if problem.groups is not None:
        by_group = []
        ends = np.cumsum(np.bincount(problem.groups.codes.astype(np.intp)))
        with Progress(len(ends), "groups", settings.progress) as progress:
            for rows in np.split(np.argsort(problem.groups.codes, kind="stable"), ends[:-1]):
                group = replace(problem.take(rows), groups=None)
                found = measure(group, metrics, keep_order=True)
                by_group.append(with_intervals(group, found, replace(settings, progress=False)))
                progress.advance()
        return [Outcome.stack(outcomes) for outcomes in zip(*by_group, strict=True)]

    method = "bca" if settings.method == "auto" else settings.method
    small = collapsed(problem, measured)
    engine = Engine(small, settings)
    statistic = engine.statistic(small, metrics)
    replicates = engine.replicates(statistic)
    acceleration = engine.acceleration(statistic) if method == "bca" else np.zeros(replicates.shape[:-1])
    outcomes = []
    for i, (whole, classes) in enumerate(point_outcomes(problem, measured)):
        estimates = []
        for k, value in enumerate([whole.value, *(classes.value if classes else ())]):
            low, high, error = bootstrap_interval(method, value, replicates[i, k], acceleration[i, k], settings.level)
            undefined = int(np.isnan(replicates[i, k]).sum())
            estimates.append(
                Estimate(
                    value, low, high, error, method, whole.n, undefined, whole.metric, settings.level, replicates[i, k]
                )
            )
        outcomes.append(Outcome(estimates[0], Estimate.stack(estimates[1:]) if classes else None))
    return outcomes

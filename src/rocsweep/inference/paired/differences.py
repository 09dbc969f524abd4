"""The ways to test a difference between two models on the same rows."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np
from scipy.special import betainc, stdtr, stdtrit

from rocsweep import threads
from rocsweep.arrays import Floats
from rocsweep.engines.memory import MemoryEngine
from rocsweep.inference.intervals.choice import BOOTSTRAP, analytic_interval, resampled_interval
from rocsweep.inference.intervals.classical import bootstrap_interval, bootstrap_statistic, standardized
from rocsweep.inference.intervals.profile import ProfileInterval
from rocsweep.inference.intervals.score import ScoreInterval
from rocsweep.inference.paired.joint import JointInterval
from rocsweep.inference.resampling.draws import Draw
from rocsweep.inference.resampling.resampler import Resampler, Statistic
from rocsweep.inference.settings import Settings
from rocsweep.inference.variance import Variances
from rocsweep.metrics.measurement import Estimand

Alternative = Literal["two-sided", "greater", "less"]


class Test(NamedTuple):
    low: float
    high: float
    std_error: float
    statistic: float
    tails: tuple[float, float]  # the p-values for a difference below zero, and above it
    method: str
    df: float = np.inf
    replicates: Floats | None = None

    def p_value(self, alternative: Alternative) -> float:
        less, greater = self.tails
        both = np.minimum(2 * np.minimum(less, greater), 1)
        return float({"less": less, "greater": greater, "two-sided": both}[alternative])


def _tails(statistic: float, df: float = np.inf) -> tuple[float, float]:
    return float(stdtr(df, statistic)), float(stdtr(df, -statistic))


def wald(difference: float, error: float, df: float, level: float, method: str) -> Test:
    reach, statistic = float(stdtrit(df, (1 + level) / 2) * error), standardized(difference, error)
    return Test(difference - reach, difference + reach, error, statistic, _tails(statistic, df), method, df)


def joint(model: JointInterval, level: float, replicates: Floats | None = None) -> Test:
    (low, high), statistic, df = model.interval(level)[:, 0], model.statistic().item(), np.ravel(model.df)[0]
    tails = _tails(statistic, df)
    return Test(low, high, np.sqrt(model.variance[0]), statistic, tails, model.method, df, replicates)


def _trust(
    estimand: Estimand, a: ProfileInterval | ScoreInterval, b: ProfileInterval | ScoreInterval
) -> Floats | float:
    """Two models that happen to flag the same rows need not always, so one more disagreement is allowed for."""
    if estimand.need != "cells":
        return 1.0
    errors = a.errors + b.errors
    return np.where(errors > 0, errors / (errors + 1), 0.0)


def by_influence(engines: Sequence[MemoryEngine], estimands: Sequence[Estimand], stratified: bool) -> JointInterval:
    variances = [Variances(engine, stratified) for engine in engines]

    def one_model(i: int) -> tuple[Floats, ProfileInterval | ScoreInterval]:
        (influence,) = variances[i].influences(estimands[i])
        variance = variances[i].of_influences(estimands[i], [influence])
        model = analytic_interval(estimands[i], variances[i], variance)
        assert model is not None
        model.variance = variance  # the correlation needs three variances of one kind
        return influence, model

    (of_a, a), (of_b, b) = threads.run(one_model, range(2), rows=2 * len(engines[0].dataset))
    variance = variances[0].of_influences(estimands[0], [np.subtract(of_a, of_b, out=of_a)])
    return JointInterval(a, b, variance, a.method, _trust(estimands[0], a, b))


def by_bootstrap(engines: Sequence[MemoryEngine], estimands: Sequence[Estimand], settings: Settings) -> Test:
    resampler = Resampler.of(engines[0].dataset, settings)
    of_a, of_b = (resampler.statistic(engine, [estimands[0].metric]) for engine in engines)

    def both(draw: Draw) -> Floats:
        return np.concatenate([of_a(draw), of_b(draw)])

    if settings.method != "auto":
        difference = float(estimands[0].value[0] - estimands[1].value[0])
        return classical(resampler, lambda draw: -np.diff(both(draw), axis=0)[0], difference)
    replicates = resampler.replicates(both)
    differences = replicates[0] - replicates[1]
    defined = np.isfinite(differences)
    paired = np.where(defined, replicates, np.nan)
    a, b = (resampled_interval(estimands[i], Variances(engines[i]), paired[i : i + 1]) for i in range(2))
    variance = np.array([differences[defined].var(ddof=1) if defined.sum() > 1 else np.nan])
    return joint(JointInterval(a, b, variance, BOOTSTRAP, _trust(estimands[0], a, b)), settings.level, differences)


def classical(resampler: Resampler, statistic: Statistic, difference: float) -> Test:
    """The bootstrap interval that the engine's settings name, and the test that agrees with it."""
    method, replicates = resampler.settings.method, resampler.replicates(statistic)
    acceleration = float(resampler.acceleration(statistic)) if method == "bca" else 0.0
    ends = bootstrap_interval(method, difference, replicates, acceleration, resampler.settings.level)
    quantile = bootstrap_statistic(method, difference, replicates, acceleration)
    return Test(*ends, quantile, _tails(quantile), method, replicates=replicates)


def permuted(test: Test, difference: float, null: Floats) -> Test:
    """`test`'s interval with the p-values of a permutation test. The data count as one more permutation."""
    defined = null[np.isfinite(null)]
    slack = 1e-12 * max(np.abs(defined).max(initial=0), 1)
    less, greater = ((1 + np.count_nonzero(side * (defined - difference) >= -slack)) for side in (-1, 1))
    tails = (less / (1 + len(defined)), greater / (1 + len(defined))) if difference == difference else (np.nan, np.nan)
    return test._replace(statistic=difference, tails=tails, method="permutation", df=np.inf, replicates=null)


def mcnemar(test: Test, up: int, down: int) -> Test:
    """`test`'s interval with the exact p-values for `up` heads and `down` tails of a fair coin."""
    less, greater = (float(betainc(a, b + 1, 0.5)) if a else 1.0 for a, b in ((down, up), (up, down)))
    return test._replace(statistic=float(up), tails=(less, greater), method="mcnemar", df=np.inf)

"""The ways to test a difference between two models on the same rows."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np
from scipy.special import betainc, stdtr, stdtrit

from rocsweep import threads
from rocsweep.arrays import Floats
from rocsweep.inference.draws import Draw
from rocsweep.inference.engine import Engine, Statistic
from rocsweep.inference.pairing import Paired
from rocsweep.inference.profiled import Profiled
from rocsweep.inference.replicates import bootstrap_deviate, bootstrap_interval, standardized
from rocsweep.inference.rules import BOOTSTRAP
from rocsweep.inference.scored import Scored
from rocsweep.inference.settings import Settings
from rocsweep.inference.spreads import Spreads, Target
from rocsweep.problems.problem import Problem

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


def _tails(statistic: float, freedom: float = np.inf) -> tuple[float, float]:
    return float(stdtr(freedom, statistic)), float(stdtr(freedom, -statistic))


def wald(difference: float, error: float, freedom: float, level: float, method: str) -> Test:
    reach, statistic = float(stdtrit(freedom, (1 + level) / 2) * error), standardized(difference, error)
    return Test(difference - reach, difference + reach, error, statistic, _tails(statistic, freedom), method, freedom)


def joint(spread: Paired, level: float, replicates: Floats | None = None) -> Test:
    (low, high), statistic, freedom = spread.interval(level), spread.statistic(), spread.freedom
    tails = _tails(statistic, freedom)
    return Test(low, high, np.sqrt(spread.variance), statistic, tails, spread.method, freedom, replicates)


def _trust(target: Target, a: Profiled | Scored, b: Profiled | Scored) -> float:
    """Two models that happen to flag the same rows need not always, so one more disagreement is allowed for."""
    if target.metric.definition.kind != "threshold":
        return 1.0
    errors = float(a.errors + b.errors)
    return errors / (errors + 1) if errors > 0 else 0.0


def by_influence(problems: Sequence[Problem], targets: Sequence[Target], stratified: bool) -> Paired:
    spreads = [Spreads(problems[0], stratified)]
    spreads.append(spreads[0].of_other_model(problems[1]))
    a, b = threads.run(lambda i: spreads[i].influence(targets[i]), range(2), rows=2 * len(problems[0]))
    first, second = spreads[0].analytic(targets[0], a), spreads[1].analytic(targets[1], b)
    if targets[0].metric.definition.kind == "threshold":  # the correlation needs three variances of one kind
        first.variance, second.variance = (spreads[0].variance(targets[0], one) for one in (a, b))
    return Paired(first, second, spreads[0].variance(targets[0], a, b), first.method, _trust(targets[0], first, second))


def by_bootstrap(problems: Sequence[Problem], targets: Sequence[Target], settings: Settings) -> Test:
    engine = Engine.of(problems[0], settings)
    of_a, of_b = (engine.statistic(problem, [targets[0].metric]) for problem in problems)

    def both(draw: Draw) -> Floats:
        return np.array([of_a(draw)[0, 0], of_b(draw)[0, 0]])

    if settings.method != "auto":
        return classical(engine, lambda draw: -np.diff(both(draw), axis=0)[0], targets[0].value - targets[1].value)
    replicates = engine.replicates(both)
    differences = replicates[0] - replicates[1]
    defined = np.isfinite(differences)
    a, b = (Spreads(problems[i]).resampled(targets[i], replicates[i, defined]) for i in range(2))
    variance = float(differences[defined].var(ddof=1)) if defined.sum() > 1 else np.nan
    return joint(Paired(a, b, variance, BOOTSTRAP, _trust(targets[0], a, b)), settings.level, differences)


def classical(engine: Engine, statistic: Statistic, difference: float) -> Test:
    """The bootstrap interval that the engine's settings name, and the test that agrees with it."""
    method, replicates = engine.settings.method, engine.replicates(statistic)
    acceleration = float(engine.acceleration(statistic)) if method == "bca" else 0.0
    ends = bootstrap_interval(method, difference, replicates, acceleration, engine.settings.level)
    deviate = bootstrap_deviate(method, difference, replicates, acceleration)
    return Test(*ends, deviate, _tails(deviate), method, replicates=replicates)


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

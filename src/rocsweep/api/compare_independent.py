"""`compare_independent`: do two estimates from different samples differ?"""

from typing import Literal, get_args

import numpy as np
from scipy.special import stdtrit

from rocsweep.api.compare import as_comparison
from rocsweep.data import options
from rocsweep.inference.paired import differences
from rocsweep.inference.paired.differences import NO_DIFFERENCE, Test
from rocsweep.inference.paired.joint import mover
from rocsweep.inference.paired.tabulated import GRID, TabulatedInterval
from rocsweep.results.comparison import Alternative, Comparison, Hypothesis
from rocsweep.results.estimate import Estimate
from rocsweep.summaries.sums import ignore_float_errors
from rocsweep.undefined import warn

IndependentMethod = Literal["auto", "mover", "welch"]


def compare_independent(
    estimate_a: Estimate[float],
    estimate_b: Estimate[float],
    *,
    method: IndependentMethod = "auto",
    alternative: Alternative = "two-sided",
    confidence_level: float = 0.95,
) -> Comparison:
    """The difference between two estimates from different samples, with an interval and a test.

    Parameters
    ----------
    estimate_a, estimate_b : Estimate
        Single estimates with intervals, as from `delong`, `bootstrap` or an entry of a report.
    method : {"auto", "mover", "welch"}
        The default, MOVER, joins the two intervals, and so keeps their skew. At a level other than their own, and for
        the p-value, each side of an interval is scaled as a normal or t interval would be. `"welch"` is Welch's t test
        on the standard errors, as in pROC. It rejects too often where either sample has few errors.
    alternative : {"two-sided", "greater", "less"}
        `"greater"` tests for a greater than b. The interval is always two-sided.
    confidence_level : float
        Of the difference's interval.

    Returns
    -------
    Comparison

    References
    ----------
    Zou and Donner (2008), Construction of confidence limits about effect measures: a general approach. Statistics in
    Medicine 27:1693-1702.

    Examples
    --------
    >>> from rocsweep import delong
    >>> a, b = delong([0, 0, 0, 1, 1, 1], [1, 2, 4, 3, 5, 6]), delong([0, 0, 1, 1], [1, 3, 2, 4])
    >>> round(compare_independent(a, b, method="welch").p_value, 3)
    0.737
    """
    level = options.confidence_level(confidence_level)
    options.one_of("method", method, get_args(IndependentMethod))
    hypothesis = Hypothesis(options.one_of("alternative", alternative, get_args(Alternative)))
    for name, estimate in (("estimate_a", estimate_a), ("estimate_b", estimate_b)):
        if not isinstance(estimate, Estimate) or np.ndim(estimate.value):
            given = "one for each group or class" if isinstance(estimate, Estimate) else type(estimate).__name__
            raise TypeError(f"{name} must be a single Estimate, as from delong or bootstrap, but is {given}.")
        if estimate.method is None:
            raise ValueError(f"{name} must have an interval, but has none. Pass confidence_level=0.95 to evaluate.")
    test = (_welch if method == "welch" else _mover)(estimate_a, estimate_b, level)
    names = " - ".join(dict.fromkeys([estimate_a.metric, estimate_b.metric]))
    values = np.array([[estimate_a.value], [estimate_b.value]], np.float64)
    return as_comparison(test, names, values, np.array([estimate_a.n + estimate_b.n]), level, hypothesis)


@ignore_float_errors()
def _welch(a: Estimate[float], b: Estimate[float], level: float) -> Test:
    variances = np.square([a.std_error, b.std_error])
    dfs = np.array([one.n - 1 if one.df is None else one.df for one in (a, b)])
    df = 1 / ((variances / variances.sum()) ** 2 / dfs).sum()
    if not variances.sum() > 0:
        warn("Welch's test is undefined, and so NaN, because a standard error is undefined or both are zero.")
    difference, error = np.array([[a.value - b.value], [np.sqrt(variances.sum())]])
    return differences.wald(difference, error, df, level, NO_DIFFERENCE, "welch")


@ignore_float_errors()
def _mover(a: Estimate[float], b: Estimate[float], level: float) -> Test:
    if not (a.low < a.high and b.low < b.high):
        warn("The comparison is undefined, and so NaN, because an interval is undefined or has no width.")
    return differences.inverted(mover(_as_table(a), _as_table(b)), level, NO_DIFFERENCE)


def _as_table(estimate: Estimate[float]) -> TabulatedInterval:
    assert estimate.confidence_level is not None
    df = np.inf if estimate.df is None else estimate.df
    reaches = np.array([estimate.value - estimate.low, estimate.high - estimate.value])
    scales = reaches / stdtrit(df, (1 + estimate.confidence_level) / 2) if reaches.sum() > 0 else reaches * np.nan
    value, variance, dfs = np.array([[estimate.value], [estimate.std_error**2], [df]], np.float64)
    return TabulatedInterval(value, scales[:, None, None] * GRID, variance, dfs, "").on_normal_quantiles()

"""Many comparisons at once: adjusted p-values, and the tests that nothing differs."""

from typing import Literal

import numpy as np
from scipy.special import chdtrc, ndtri

from rocsweep.arrays import Floats, Ints
from rocsweep.inference.paired.differences import Test
from rocsweep.inference.paired.tabulated import TabulatedInterval
from rocsweep.results.contrasts import OmnibusTest
from rocsweep.summaries.sums import ignore_float_errors

Adjustment = Literal["holm", "fdr_bh"] | None
_UNDEFINED = OmnibusTest(np.nan, 0, np.nan)
_SINGULAR = 1e-12  # an eigenvalue that is so small beside the largest is zero but for rounding


def adjusted(p_values: Floats, adjust: Adjustment) -> Floats:
    """Holm's or Benjamini and Hochberg's. A test that could not be made, and is NaN, is not counted."""
    found, order = p_values.copy(), np.argsort(p_values)[: np.count_nonzero(~np.isnan(p_values))]
    rising, ranks = p_values[order], np.arange(1, len(order) + 1)
    if adjust == "holm":
        found[order] = np.maximum.accumulate(rising * ranks[::-1])
    elif adjust == "fdr_bh":
        found[order] = np.minimum.accumulate((rising * len(order) / ranks)[::-1])[::-1]
    return np.minimum(found, 1)


def _chi_squared(statistic: float, df: int) -> OmnibusTest:
    return OmnibusTest(float(statistic), df, float(chdtrc(df, statistic)))


@ignore_float_errors()
def models_all_equal(values: Floats, pairs: Ints, test: Test) -> OmnibusTest:
    """Wald's chi-squared, from the tests of all the pairs. For AUCs and their Wald tests, this is DeLong's.

    It is scaled by as much as the clearest pair's own test is more cautious than Wald's.
    """
    gaps, variances = values[1:] - values[0], np.zeros((len(values), len(values)))
    variances[tuple(pairs.T)] = variances[tuple(pairs.T[::-1])] = test.std_error**2
    if not np.isfinite(variances).all() or not np.isfinite(gaps).all() or np.isnan(test.low).all():
        return _UNDEFINED
    sizes, axes = np.linalg.eigh((variances[0, 1:, None] + variances[0, 1:] - variances[1:, 1:]) / 2)
    kept, parts = sizes > _SINGULAR * sizes[-1], gaps @ axes
    if (np.abs(parts[~kept]) > 1e-5 * np.abs(gaps).max()).any():  # a difference with no variance
        return _UNDEFINED
    if not gaps.any():
        return _chi_squared(0.0, len(gaps))
    wald = np.abs(np.subtract(*values[pairs.T])) / test.std_error
    clearest = np.nanargmax(wald)
    own = -ndtri(test.tails[:, 0, clearest].min())
    own = own if own < np.inf else min(abs(test.statistic[0, clearest]), wald[clearest])
    return _chi_squared((parts**2 / sizes)[kept].sum() * min(own / wald[clearest], 1) ** 2, int(kept.sum()))


def independent_all_equal(groups: TabulatedInterval) -> OmnibusTest:
    """The least sum, over common values, of the squared quantiles at which the groups' intervals reach that value.

    With Wald intervals this is Cochran's Q.
    """
    groups = groups.take(np.isfinite(groups.value) & ~np.isnan(groups.reaches).any(axis=(0, 1)))
    if len(groups.value) < 2:
        return _UNDEFINED
    low, high = groups.value.min(), groups.value.max()
    for _ in range(7):
        common = np.linspace(low, high, 17)
        sums = (groups.statistic(common[:, None]) ** 2).sum(axis=1)
        low, high = common[np.clip(sums.argmin() + np.array([-1, 1]), 0, len(common) - 1)]
    return _chi_squared(sums.min(), len(groups.value) - 1)


def bonferroni_all_equal(test: Test) -> OmnibusTest:
    """It holds however the contrasts depend on each other. Its statistic is the clearest contrast's."""
    p_values = 2 * test.tails[:, 0].min(axis=0)
    if not (count := int(np.count_nonzero(~np.isnan(p_values)))):
        return _UNDEFINED
    clearest = np.nanargmin(p_values)
    return OmnibusTest(float(abs(test.statistic[0, clearest])), count, float(min(count * p_values[clearest], 1)))

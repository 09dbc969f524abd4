"""Each group's value against a weighted mean of the others'. A baseline is the mean that gives it all the weight."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from rocsweep.arrays import Floats, Ints
from rocsweep.inference.estimation import require_area
from rocsweep.inference.intervals.choice import delong_name, is_analytic
from rocsweep.inference.paired import differences
from rocsweep.inference.paired.differences import Test
from rocsweep.inference.paired.joint import joint, mover, mover_ratio
from rocsweep.inference.paired.margins import Measured, own_interval, replicates_by_group
from rocsweep.inference.paired.multiplicity import bonferroni_all_equal, independent_all_equal
from rocsweep.inference.paired.tabulated import GRID, SIDES, TabulatedInterval
from rocsweep.inference.settings import Settings
from rocsweep.inference.variance import Variances
from rocsweep.metrics.measurement import Estimand
from rocsweep.results.contrasts import OmnibusTest
from rocsweep.summaries.needs import Term
from rocsweep.summaries.sums import ignore_float_errors


class GroupTests(NamedTuple):
    values: Floats  # the groups' own, and those that they are compared with
    test: Test
    ratio_ends: Floats
    all_equal: OmnibusTest


@ignore_float_errors()
def against_others(
    one: Measured, weights: Floats, compared: Ints, method: str, settings: Settings, nulls: Floats
) -> GroupTests:
    """`weights` are each group's in the mean of the others, and `compared` the groups to test."""
    (engine, estimand), is_spanned = one, one.engine.dataset.clusters_span_groups
    variances = Variances(engine, settings.stratified)
    if method == "delong":
        require_area(estimand.metric)
    is_drawn = estimand.need is None if is_spanned else not is_analytic(estimand)
    drawn = replicates_by_group(one, settings, is_spanned) if is_drawn else None
    own = own_interval(estimand, variances, drawn)
    if method == "delong":
        errors = np.sqrt(np.where(own.variance > 0, own.variance, np.nan))
        own = replace(own, reaches=np.abs(SIDES) * GRID * errors, df=np.array(np.inf))
    elif isinstance(estimand.need, Term):
        units = variances.sizes(estimand.summary, estimand.recipe.view).units[2]
        own = _towards_pooled(own, estimand.largest_by_label(units))
    # Shared clusters estimate all the variances at once, so their t quantile is taken once, at the end.
    own = own if is_spanned else own.on_normal_quantiles()
    weights = np.where(np.isnan(own.value), 0.0, weights / weights.max())
    others, r = _mean_of_others(own, weights), np.zeros(len(weights))
    if is_spanned:
        r, inflation = _dependence(_deviations(variances, estimand, drawn), weights)
        others = replace(others, reaches=others.reaches * np.sqrt(inflation), variance=others.variance * inflation)
    a, b, r = own.take(compared), others.take(compared), r[compared]
    variance = np.maximum(a.variance + b.variance - 2 * r * np.sqrt(a.variance * b.variance), 0)
    if method == "delong":
        error, name = np.sqrt(variance), delong_name(estimand, variances)
        test = differences.wald(a.value - b.value, error, np.inf, settings.level, nulls, name)
    else:
        trust = 1 - 1 / (1 + np.minimum(a.df, b.df)) * (r > 1 - 1e-9)  # as for models that no row tells apart
        test = differences.inverted(joint(a, b, variance, trust) if is_spanned else mover(a, b), settings.level, nulls)
    all_equal = bonferroni_all_equal(test) if is_spanned else independent_all_equal(own)
    return GroupTests(np.array([a.value, b.value]), test, mover_ratio(a, b, settings.level, r), all_equal)


def _towards_pooled(own: TabulatedInterval, units: Floats) -> TabulatedInterval:
    """A group that happens to lack the rare large losses has a low mean and a low variance, and so looks surely better.

    As in a score test, its variance is taken to rise to the one that all the groups imply, as an end nears their mean.
    """
    known = np.isfinite(own.variance) & np.isfinite(own.value)
    mean, scatter = ((units * x).sum(where=known) / units.sum(where=known) for x in (own.value, units * own.variance))
    gap, pooled = SIDES * (mean - own.value), scatter / units
    lean = GRID**2 * (pooled - own.variance) / gap / 2
    reaches = np.minimum(lean + np.sqrt(lean**2 + GRID**2 * own.variance), GRID * np.sqrt(pooled))
    return replace(own, reaches=np.where((lean > 0) & (gap > 0) & known, np.maximum(own.reaches, reaches), own.reaches))


def _sum_of_others(values: Floats) -> Floats:
    """Along the last axis. Taking each from the total would lose the small beside the large."""
    sums = np.zeros(values.shape)
    sums[..., 1:] += values[..., :-1].cumsum(axis=-1)
    sums[..., :-1] += values[..., :0:-1].cumsum(axis=-1)[..., ::-1]
    return sums


def _mean_of_others(own: TabulatedInterval, weights: Floats) -> TabulatedInterval:
    """As if the groups were independent, by MOVER for a linear combination."""

    def summed(values: Floats, power: int) -> Floats:
        """A group with too few rows for a variance has an interval, or else leaves the mean without one."""
        terms = np.where(weights > 0, weights**power * values, 0.0)
        return _sum_of_others(terms) / _sum_of_others(weights) ** power

    reaches, variance = np.sqrt(summed(own.reaches**2, 2)), summed(own.variance, 2)
    return TabulatedInterval(summed(own.value, 1), reaches, variance, 1 / summed(1 / own.df, 1), own.method)


def _deviations(variances: Variances, estimand: Estimand, drawn: Floats | None) -> Any:
    """By replicate or cluster, and group: numbers whose products sum to the groups' covariances, up to a factor."""
    from scipy.sparse import coo_array

    if drawn is not None:
        defined = np.isfinite(drawn)
        return np.where(defined, drawn - drawn.mean(axis=1, where=defined, keepdims=True), 0.0).T
    dataset, (influence,) = variances.design.dataset.as_sampled(), variances.influences(estimand)
    assert dataset.groups is not None
    assert dataset.clusters is not None
    groups, weights = dataset.groups.codes.astype(np.intp), dataset.weighting.total_weights
    weights = np.ones(len(groups)) if weights is None else weights
    centres = np.bincount(groups, influence * weights) / np.bincount(groups, weights)
    terms = np.nan_to_num((influence - centres[groups]) * weights, posinf=0, neginf=0)
    return coo_array((terms, (dataset.clusters.codes.astype(np.intp), groups))).tocsr()


def _dependence(deviations: Any, weights: Floats) -> tuple[Floats, Floats]:
    """Each group's correlation with the mean of the others, and that mean's variance over an independent one's."""
    total, squares = deviations @ weights, np.asarray((deviations * deviations).sum(axis=0))
    covariance = deviations.T @ total - weights * squares
    of_others = np.maximum(total @ total - 2 * weights * covariance - weights**2 * squares, 0)
    independent, product = _sum_of_others(weights**2 * squares), np.sqrt(squares * of_others)
    r = np.where(product > 0, np.clip(covariance / product, -1, 1), 0.0)
    return r, np.where(independent > 0, of_others / independent, 1.0)

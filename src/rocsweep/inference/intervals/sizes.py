"""How many independent observations a value rests on."""

import numpy as np

from rocsweep.arrays import Floats
from rocsweep.inference.design import Centring, independent_variance
from rocsweep.inference.variance import Variances
from rocsweep.metrics.measurement import Estimand
from rocsweep.metrics.pool import Pool
from rocsweep.summaries.ranks import sweep_ranks

_TWO_SAMPLE = Centring(two_sample=True)


def is_binary(estimand: Estimand) -> bool:
    """Whether it is a value of two classes, rather than one over several."""
    return not estimand.is_pooled and estimand.recipe.view != "micro"


def is_class_mean(estimand: Estimand) -> bool:
    mean_of = estimand.metric.definition.interval.mean_of
    return estimand.recipe.is_macro or (estimand.joins_classes and mean_of is not None)


def supporting_sizes(estimand: Estimand, variances: Variances) -> Floats:
    """The independent units and the observations of the smallest class that it divides by."""
    definition, summary = estimand.metric.definition, estimand.summary
    sizes = np.array(variances.sizes(summary, estimand.recipe.view))
    own = everybody = sizes[:, 2]
    divides_by = () if definition.interval.of_all_rows else definition.divides_by
    for label, name in enumerate(("negatives", "positives")):
        own = np.minimum(own, sizes[:, label]) if name in divides_by else own
    if definition.interval.depth and (depth := definition.interval.depth(**dict(estimand.metric.parameters))):
        own = np.minimum(own, depth * everybody[1] / summary.total)
    if is_binary(estimand):
        return np.maximum(own, 1)
    whole, pool = estimand.largest_by_label(everybody), Pool(summary.axes.labels)
    if estimand.plan.folds:  # unlike classes, they do not share their rows
        whole = pool(everybody) * estimand.plan.folds / pool.classes
    if estimand.need == "cells" and is_class_mean(estimand):  # its interval allows for a small class itself
        return np.maximum(whole, 1)
    if divides_by and estimand.recipe.is_macro:
        counted = own > 0  # a class with no value leaves the average undefined, or is skipped
        whole = np.minimum(whole, -pool.largest(np.where(counted, -own, -np.inf)) * pool(np.sign(own)))
    elif divides_by and definition.multiclass and not estimand.plan.multilabel:
        # Beside chance, which is right wherever one class prevails.
        whole = whole * np.minimum(2 * (1 - pool.largest(summary.positives) / pool(summary.positives)), 1)
    return np.maximum(whole, 1)


def design_effect(measured: Floats, errors: Floats, cluster_size: Floats) -> Floats:
    """The ratio of the variances where many observations bear on it, and the clusters' size where none do."""
    size = np.maximum(cluster_size, 1)
    return np.where(np.isfinite(measured), (errors * measured + size) / (errors + 1), size)


def class_sizes(estimand: Estimand, variances: Variances) -> Floats:
    """By class and segment, the effective sizes for a rate along the curve. Clusters count as they do for the AUC."""
    summary, view = estimand.summary, estimand.recipe.view
    units, observations = variances.sizes(summary, view)
    sizes = observations[:2]
    if summary.weighted:
        sizes = summary.classes.weights / _misplaced_weights(estimand, variances).max(axis=0)
    if variances.lacks_clusters:  # the worst case, in which a cluster says no more than one row
        sizes = sizes / np.maximum(observations[:2] / units[:2], 1)
    elif variances.clustered:
        _, clustered, moments = variances.placements(summary, view)
        alone = independent_variance(moments, summary.classes, _TWO_SAMPLE)
        errors = observations[:2].min(axis=0) * (alone > 0)
        sizes = sizes / design_effect(clustered / alone, errors, observations[:2] / units[:2])
    return np.fmax(sizes, 1)


def error_weight(estimand: Estimand, variances: Variances, observations: Floats) -> Floats | float:
    """How many of its `observations` one misplaced row may outweigh, for a weighted value of two classes."""
    weights = estimand.summary.classes.weights
    if estimand.need == "pairs":
        shares = (_misplaced_weights(estimand, variances)[1] / weights).max(axis=0)
    elif estimand.metric.definition.interval.precision_like:
        shares = _misplaced_weights(estimand, variances)[0, 0] / weights[1]
    else:
        return 1.0
    return np.asarray(np.fmax(observations * np.minimum(shares, 1), 1))


def _misplaced_weights(estimand: Estimand, variances: Variances) -> Floats:
    """By class and segment, the weight of a row on the wrong side of the list: as seen, and as it may be.

    Where one class's rows are lighter there than elsewhere, the weights depend on the score. The other class's
    misplaced rows are then heavier by as much, though the sample may hold none.
    """
    summary = estimand.summary
    weights, squares, ranks = summary.classes.weights, summary.classes.squares, summary.ranks
    sums = summary.rank_influences.get("pairs")
    if sums is None and variances.rows is not None:
        ranks, _, sums = variances.placements(summary, estimand.recipe.view)
    elif sums is None and summary.curve is not None:
        ranks, found = sweep_ranks(summary.curve, frozenset({"pairs"}), True)
        sums = found["pairs"]
    typical = squares / weights
    if sums is None or sums.moments is None:
        return np.array([typical, typical])
    auc, shifts = ranks.ordered_pairs / ranks.all_pairs, sums.moments[1] * weights  # of the placements' mean, under w²
    errors = np.minimum(auc, 1 - auc)
    ratios = np.where(errors > 1e-12, np.maximum(1 - np.where(auc < 0.5, -shifts, shifts) / errors, 0), 1)
    possible = np.fmax(typical, np.minimum(typical / ratios[::-1], squares.sum(axis=0) / weights.sum(axis=0)))
    return np.array([typical * ratios, possible])

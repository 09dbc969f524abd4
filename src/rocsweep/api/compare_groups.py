"""`compare_groups`: does one model do differently in some group?"""

from collections.abc import Iterable
from typing import Any, Literal, get_args

import numpy as np

from rocsweep.api.compare import comparable_rows
from rocsweep.api.contrasts import Family, find_baseline, objects
from rocsweep.api.inputs import Keys, Table, open_models
from rocsweep.arrays import Data
from rocsweep.data import options
from rocsweep.data.column import plain
from rocsweep.data.labels import PosLabel
from rocsweep.data.read_options import Average, Missing, Undefined
from rocsweep.data.score_spec import ScoreType
from rocsweep.data.shapes import Task
from rocsweep.inference.paired.groups import against_others
from rocsweep.inference.paired.margins import least_defined, measure_models
from rocsweep.inference.paired.multiplicity import Adjustment
from rocsweep.inference.settings import Seed, read_settings
from rocsweep.metrics.measurement import warn_undefined
from rocsweep.metrics.metric import MetricLike, as_metrics
from rocsweep.results.contrasts import Contrasts

GroupMethod = Literal["auto", "delong"]


def compare_groups(
    y_true: Data,
    y_score: Data,
    by: Keys,
    metrics: MetricLike | Iterable[MetricLike] = "roc_auc",
    *,
    baseline: Any = None,
    margin: float | None = None,
    adjust: Adjustment = "holm",
    method: GroupMethod = "auto",
    confidence_level: float = 0.95,
    cluster: Data | None = None,
    folds: Data | None = None,
    data: Table | None = None,
    task: Task | None = None,
    ignore_label: PosLabel = None,
    undefined: Undefined = "nan",
    threshold: float | None = None,
    pos_label: PosLabel = None,
    higher_is_positive: bool = True,
    sample_weight: Data | None = None,
    counts: Data | None = None,
    missing: Missing = "raise",
    score_type: ScoreType = "auto",
    labels: Data | None = None,
    average: Average = "macro",
    n_resamples: int = 2000,
    stratified: bool = False,
    rng: Seed = None,
    progress: bool | None = None,
) -> Contrasts:
    """Each group's value less a baseline group's, or less the mean of the other groups'. Rates get ratios too.

    That mean is weighted by size, over the groups that have a value. It is never the value of their pooled rows: a
    pooled AUC holds pairs across groups, and so differs even where every group has the same.

    Parameters
    ----------
    y_true, y_score : array-like
        The true classes, and one model's scores.
    by : array-like or mapping
        Each row's group; or several columns of keys, which are crossed.
    metrics : str, Metric or a list of them
        Any in the catalogue but counts, which grow with the group.
    baseline : optional
        The key of the group that is `b` in every contrast.
    margin : float, optional
        Adds the one-sided tests that a is worse than b by less than this, and by more, in each metric's own units.
    adjust : {"holm", "fdr_bh", None}
        Over all the contrasts of the call. Holm's bounds the chance of any false finding, and Benjamini and
        Hochberg's the expected share of them.
    method : {"auto", "delong"}
        The default joins the groups' own default intervals, by MOVER. `"delong"` is the Wald test of AUCs, which
        rejects too often in small groups.
    confidence_level : float
        Of each interval.
    cluster, folds : array-like, optional
        Rows with one key are not independent; or come from one fit of a cross-validation. Both may span groups.
    data, task, ignore_label, undefined, threshold, pos_label, higher_is_positive, sample_weight, counts
        How the data is read, as in `evaluate`.
    missing, score_type, labels, average
        The same.
    n_resamples, stratified, rng, progress
        How it is resampled, as in `bootstrap`.

    Returns
    -------
    Contrasts

    Examples
    --------
    >>> found = compare_groups([1] * 4, [1, 0, 1, 0], list("AABB"), "recall", counts=[45, 5, 30, 20], baseline="A")
    >>> found.difference.round(2), found.ratio.round(2), bool(found.p_value < 0.01)
    (array([-0.3]), array([0.67]), True)
    """
    options.one_of("method", method, get_args(GroupMethod))
    settings = read_settings(confidence_level, "auto", n_resamples, stratified, rng, progress)
    chosen = as_metrics(metrics)
    if counted := [str(metric) for metric in chosen if metric.definition.scales_with_n]:
        raise ValueError(
            f"{', '.join(counted)} would differ between groups by their sizes alone. Compare a rate, such as recall, "
            "fpr or flagged_rate."
        )
    family = Family.checked(chosen, method, margin, adjust)
    (rows,) = comparable_rows([open_models(locals(), paired=True).only("compare_groups")], chosen, settings)
    dataset = rows.dataset
    if dataset.groups is None or dataset.group_count < 2:
        raise ValueError("by must name at least two groups, but every row is in the same one.")
    keys, numbers = objects(plain(dataset.groups.classes)), np.arange(dataset.group_count)
    base = find_baseline(baseline, keys.tolist(), "groups")
    compared, weights = numbers[numbers != base], numbers == base
    if base is None:
        weights = np.bincount(dataset.groups.codes.astype(np.intp), dataset.weighting.total_weights)
    names = {"a": keys[compared], "b": np.resize(objects([None if base is None else keys[base]]), len(compared))}
    parts, all_equal, rates = [], {}, [metric for metric in chosen if metric.definition.proportion]
    measured = measure_models([rows], chosen)
    warn_undefined([*map(least_defined, measured)])
    for metric, (one,) in zip(chosen, measured, strict=True):
        found = against_others(one, weights * 1.0, compared, method, settings, family.nulls(metric))
        more = names | {"n": dataset.sizes[compared]}
        if rates:
            with np.errstate(all="ignore"):
                ratios = np.array([np.divide(*found.values), *found.ratio_ends]) * (1 if metric in rates else np.nan)
            more |= zip(("ratio", "ratio_low", "ratio_high"), ratios, strict=True)
        parts.append(family.columns(metric, found.values, found.test, **more))
        all_equal[metric] = found.all_equal
    return family.table(parts, all_equal, settings.level, dataset.plan.schema.key_names)

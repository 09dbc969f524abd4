"""Is one model better than another?"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, get_args

import numpy as np

from rocsweep.api.delong import ONE_UNIT
from rocsweep.api.inputs import ByModel, Keys, Table, open_models, require_same_classes
from rocsweep.arrays import Data, Floats
from rocsweep.data import options
from rocsweep.data.labels import PosLabel
from rocsweep.data.read_options import Average, Missing, Undefined
from rocsweep.data.score_spec import ScoreType
from rocsweep.data.shapes import Task
from rocsweep.engines.base import Engine, Query
from rocsweep.engines.memory import MemoryEngine
from rocsweep.inference.custom import MetricFunction, compare_function, name_of, require_scores_as_given
from rocsweep.inference.design import require_clusters
from rocsweep.inference.estimation import require_strata
from rocsweep.inference.folds import without_counts
from rocsweep.inference.methods import INDEPENDENT, JOINT, PAIRED_NORMAL
from rocsweep.inference.paired.differences import Test
from rocsweep.inference.paired.models import PairedModels, TestMethod
from rocsweep.inference.paired.partitioned import difference_in_partitions, paired_in_partitions
from rocsweep.inference.settings import Seed, Settings, read_settings
from rocsweep.metrics.metric import Metric, MetricLike, as_metric
from rocsweep.metrics.pool import Pool
from rocsweep.metrics.selection import choose_metrics
from rocsweep.results.comparison import Alternative, Comparison, Grouping, Hypothesis
from rocsweep.results.means import group_weights
from rocsweep.undefined import warn


def compare(
    y_true: Data,
    score_a: Data,
    score_b: Data,
    metric: MetricLike | MetricFunction = "roc_auc",
    *,
    method: TestMethod = "auto",
    alternative: Alternative = "two-sided",
    margin: float | None = None,
    confidence_level: float | None = 0.95,
    cluster: Data | None = None,
    by: Keys | None = None,
    folds: Data | None = None,
    data: Table | None = None,
    task: Task | None = None,
    ignore_label: PosLabel = None,
    undefined: Undefined = "nan",
    threshold: ByModel[float] | None = None,
    pos_label: PosLabel = None,
    higher_is_positive: ByModel[bool] = True,
    sample_weight: Data | None = None,
    counts: Data | None = None,
    missing: Missing = "raise",
    score_type: ByModel[ScoreType] = "auto",
    labels: Data | None = None,
    average: Average = "macro",
    n_resamples: int = 2000,
    stratified: bool = False,
    rng: Seed = None,
    progress: bool | None = None,
) -> Comparison:
    """The metric of `score_a` less that of `score_b` on the same rows, with an interval and a test.

    Parameters
    ----------
    y_true : array-like
        The true classes.
    score_a, score_b : array-like
        The two models' scores for the same rows.
    metric : str, Metric or callable
        A function `f(y_true, y_score, sample_weight=...)` gets the percentile bootstrap.
    method : {"auto", "delong", "bootstrap", "permutation", "mcnemar", "bca", "percentile", "basic", "normal"}
        The default joins the two models' own default intervals through their correlation, and its p-value agrees
        with its interval. `"bootstrap"` does so from paired replicates. `"delong"` is DeLong's Wald test of two AUCs.
        `"permutation"` and `"mcnemar"` (exact) keep the default interval. The rest are the classical bootstraps.
    alternative : {"two-sided", "greater", "less"}
        `"greater"` tests for a greater than b. The interval is always two-sided.
    margin : float, optional
        Tests for non-inferiority instead: a small p-value shows that a is worse than b by less than this, in the
        metric's better direction.
    confidence_level : float or None
        None leaves out the interval and the test, as when only the `mean` over groups is wanted.
    cluster : array-like, optional
        Rows with one key are not independent.
    by : array-like or mapping, optional
        Each figure becomes an array over the sorted groups. The result's `mean` compares the means over them.
    folds : array-like, optional
        Each row's fold, for out-of-fold predictions, as in `evaluate`.
    threshold, higher_is_positive, score_type
        As in `evaluate`. Each may be a mapping with the keys `"score_a"` and `"score_b"`.
    data, task, ignore_label, undefined, pos_label, sample_weight, counts, missing, labels, average
        How the data is read, as in `evaluate`.
    n_resamples, stratified, rng, progress
        How it is resampled, as in `bootstrap`.

    Returns
    -------
    Comparison

    Examples
    --------
    >>> result = compare([0, 0, 0, 1, 1, 1], [1, 2, 4, 3, 5, 6], [1, 5, 4, 3, 2, 6], method="delong")
    >>> round(result.difference, 3), round(result.p_value, 3)
    (0.333, 0.221)
    """
    options.one_of("method", method, get_args(TestMethod))
    chosen = metric if callable(metric) else as_metric(metric)
    hypothesis = read_hypothesis(chosen, method, alternative, margin)
    is_tested = confidence_level is not None
    level = 0.95 if confidence_level is None else confidence_level
    settings = read_settings(level, "auto", n_resamples, stratified, rng, progress)
    engines = open_models(locals() | {"confidence_level": level}, ("score_a", "score_b")).engines
    if callable(metric):
        require_scores_as_given(all(one.plan.spec.higher_is_positive for one in engines), threshold)
    return compare_engines(engines, chosen, settings, method, hypothesis, is_tested)


def read_hypothesis(
    metric: Metric | MetricFunction, method: str, alternative: Alternative = "two-sided", margin: float | None = None
) -> Hypothesis:
    options.one_of("alternative", alternative, get_args(Alternative))
    if margin is None:
        return Hypothesis(alternative)
    margin = options.number("margin", margin, 0, ends="[)")
    better = metric.definition.better if isinstance(metric, Metric) else "neither"
    if better == "neither":
        raise ValueError(
            "margin needs a metric with a better direction, but "
            f"{metric if isinstance(metric, Metric) else 'a function'} has none. Leave margin out, and read the "
            "interval of the difference."
        )
    if method in ("permutation", "mcnemar"):
        raise ValueError(f'method={method!r} tests only for no difference, so it takes no margin. Pass method="auto".')
    side: Alternative = "greater" if better == "higher" else "less"
    if alternative not in ("two-sided", side):
        raise ValueError(f"With margin, {metric} is tested on the {side!r} side. Leave alternative out.")
    return Hypothesis(side, margin)


def compare_engines(
    models: Sequence[Engine],
    chosen: Metric | MetricFunction,
    settings: Settings,
    method: TestMethod = "auto",
    hypothesis: Hypothesis = Hypothesis(),  # noqa: B008
    is_tested: bool = True,
) -> Comparison:
    """For two models that were read together."""
    if isinstance(chosen, Metric) and models[0].rows() is None:
        return _compare_in_partitions(models, chosen, settings, method, hypothesis, is_tested)
    engines = comparable_rows(models, [chosen] if isinstance(chosen, Metric) else [], settings)
    dataset, nulls, grouping = engines[0].dataset, np.array([[hypothesis.null]]), None
    if isinstance(chosen, Metric):
        (paired,) = PairedModels.each(engines, [chosen], np.array([[0, 1]]), is_tested)
        values, name, test = paired.values, str(chosen), paired.test(method, settings, nulls) if is_tested else None
        if dataset.groups is not None:
            weights = group_weights(engines[0].summarize(Query({"classes": frozenset()}))["classes"])
            low, high = chosen.definition.range_for(dataset.plan.is_multiclass)
            grouping = Grouping(weights, high - low, dataset.plan.classes is not None, dataset.clusters_span_groups)
    else:
        name = name_of(chosen)
        values, test = compare_function([one.dataset for one in engines], chosen, method, settings, nulls, is_tested)
    if test is not None:
        warn_untested(test, values[0], values[1], name)
    found = as_comparison(test, name, values, dataset.sizes, settings.level, hypothesis, dataset.plan.groups)
    return found if grouping is None else replace(found, key_names=dataset.plan.schema.key_names, grouping=grouping)


def _compare_in_partitions(
    engines: Sequence[Engine],
    chosen: Metric,
    settings: Settings,
    method: TestMethod,
    hypothesis: Hypothesis,
    is_tested: bool,
) -> Comparison:
    require_same_classes(engines)
    for engine in engines:
        choose_metrics(chosen, engine.plan)
    paired, plan, test = paired_in_partitions(engines, chosen, is_tested), engines[0].plan, None
    if is_tested:
        test = difference_in_partitions(paired, method, settings, np.array([[hypothesis.null]]))
        warn_untested(test, paired.values[0], paired.values[1], str(chosen))
    summary = (
        engines[0].summarize(Query({"classes": frozenset()}))["classes"]
        if plan.classes is not None
        else paired.estimands[0].summary
    )
    sizes = Pool(summary.axes.labels).largest(summary.n).astype(np.int64)
    found = as_comparison(test, str(chosen), paired.values, sizes, settings.level, hypothesis, plan.groups)
    if plan.groups is None:
        return found
    low, high = chosen.definition.range_for(plan.is_multiclass)
    grouping = Grouping(group_weights(summary), high - low, plan.classes is not None, engines[0].clusters_span_groups)
    return replace(found, key_names=plan.schema.key_names, grouping=grouping)


def comparable_rows(models: Sequence[Engine], metrics: Sequence[Metric], settings: Settings) -> list[MemoryEngine]:
    engines = [model.require_rows("A comparison") for model in models]
    require_same_classes(engines)
    require_clusters(engines[0].dataset)
    require_strata(engines[0], settings)
    for engine in engines if metrics else ():
        without_counts(engine, choose_metrics(metrics, engine.plan))
    return engines


def warn_untested(test: Test, a: Floats, b: Floats, name: str) -> None:
    """Where both values are defined, and their difference has no standard error or no interval."""
    lacking = (np.isnan(test.std_error) | np.isnan(test.low)) & ~np.isnan(a) & ~np.isnan(b)
    if not lacking.any():
        return
    first = lacking.argmax()
    what, reason = "standard error" if np.isnan(test.std_error[first]) else "interval", ONE_UNIT
    if np.isinf(a[first]) or np.isinf(b[first]):
        reason = "a value is infinite"
    elif what == "interval" and test.method not in (JOINT, PAIRED_NORMAL, INDEPENDENT):
        reason = 'its variance is zero. For a named metric, method="auto" has an answer even then'
    where = f" in {lacking.sum():,} of {len(lacking):,} comparisons" * (len(lacking) > 1)
    warn(f"The {what} of the difference in {name} is undefined{where}, and so NaN, because {reason}.")


def as_comparison(
    test: Test | None, name: str, values: Floats, n: Any, level: float, hypothesis: Hypothesis, groups: Any = None
) -> Comparison:
    """`values` is by model and group."""
    a, b = values
    with np.errstate(invalid="ignore"):
        found: dict[str, Any] = {"difference": a - b, "value_a": a, "value_b": b, "n": n}
    found |= dict.fromkeys(("low", "high", "std_error", "statistic", "p_value"), a * np.nan)
    if test is not None:
        figures = test.low, test.high, test.std_error, test.statistic[0], hypothesis.p_value(test.tails[:, 0])
        figures = np.where(np.isnan(found["difference"]), np.nan, figures)  # type: ignore[assignment]
        found |= zip(("low", "high", "std_error", "statistic", "p_value"), figures, strict=True)
        found |= {"df": test.df, "n_undefined": test.n_undefined}
    if groups is None:
        found = {field: array.item() for field, array in found.items()}
    return Comparison(
        **found,
        method=None if test is None else test.method,
        metric=name,
        confidence_level=None if test is None else level,
        alternative=hypothesis.alternative,
        replicates=test.replicates if test is not None and groups is None else None,
        margin=hypothesis.margin,
        groups=groups,
    )

"""Is one model better than another?"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal, cast, get_args

import numpy as np

from rocsweep import threads
from rocsweep.api.delong import ONE_UNIT
from rocsweep.arrays import Data, Floats
from rocsweep.data import options
from rocsweep.data.batch import Missing
from rocsweep.data.dataset import Dataset, MulticlassDataset, read_datasets
from rocsweep.data.labels import PosLabel
from rocsweep.data.read_options import Average, ReadOptions
from rocsweep.data.score_spec import ScoreType
from rocsweep.engines.base import Query
from rocsweep.engines.memory import MemoryEngine
from rocsweep.inference.custom import (
    MetricFunction,
    compare_function,
    name_of,
    require_scores_as_given,
    resampling_method,
)
from rocsweep.inference.design import require_clusters
from rocsweep.inference.estimation import query_for_intervals, require_area
from rocsweep.inference.intervals.classical import BOOTSTRAP_METHODS
from rocsweep.inference.paired import differences
from rocsweep.inference.paired.differences import Alternative, Test
from rocsweep.inference.paired.permutation import discordant, permuted_differences
from rocsweep.inference.resampling import draws
from rocsweep.inference.resampling.resampler import Resampler
from rocsweep.inference.resampling.units import Units
from rocsweep.inference.settings import Method, Seed, Settings, read_settings
from rocsweep.metrics.measurement import Estimand, Measurement, measure, needs_by_view, warn_undefined
from rocsweep.metrics.metric import Metric, MetricLike, as_metric, require_support
from rocsweep.results.comparison import Comparison
from rocsweep.results.estimate import Estimate
from rocsweep.results.means import GroupWeighting, group_weights, weighted_mean
from rocsweep.summaries.sums import ignore_float_errors
from rocsweep.undefined import warn

TestMethod = Literal["auto", "delong", "bootstrap", "permutation", "mcnemar", "bca", "percentile", "basic", "normal"]


def compare(
    y_true: Data,
    score_a: Data,
    score_b: Data,
    metric: MetricLike | MetricFunction = "roc_auc",
    *,
    method: TestMethod = "auto",
    alternative: Alternative = "two-sided",
    confidence_level: float = 0.95,
    cluster: Data | None = None,
    by: Data | None = None,
    weighting: GroupWeighting = "size",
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
) -> Comparison:
    """The metric of `score_a` less that of `score_b` on the same rows, with an interval and a test.

    The default joins the two models' own default intervals through their correlation, and its p-value agrees with
    its interval. `"delong"` is pROC's Wald test. `"permutation"` and `"mcnemar"` (exact) keep the default interval.
    `alternative="greater"` tests for a greater than b. With `by`, the means over groups are compared, under
    `weighting`, and the groups are the units of sampling. A `metric` that is a function is bootstrapped.

    >>> result = compare([0, 0, 0, 1, 1, 1], [1, 2, 4, 3, 5, 6], [1, 5, 4, 3, 2, 6], method="delong")
    >>> round(result.difference, 3), round(result.p_value, 3)
    (0.333, 0.221)
    """
    options.one_of("method", method, get_args(TestMethod))
    options.one_of("alternative", alternative, get_args(Alternative))
    options.one_of("weighting", weighting, get_args(GroupWeighting))
    settings = read_settings(confidence_level, "auto", n_resamples, stratified, rng, progress)
    chosen = metric if callable(metric) else as_metric(metric)
    how = ReadOptions.checked(
        threshold=threshold,
        pos_label=pos_label,
        higher_is_positive=higher_is_positive,
        missing=missing,
        score_type=score_type,
        labels=labels,
        average=average,
    )
    datasets = read_datasets(
        y_true,
        {"score_a": score_a, "score_b": score_b},
        how,
        cluster=cluster,
        by=by,
        sample_weight=sample_weight,
        counts=counts,
    )
    if callable(metric):
        require_scores_as_given(higher_is_positive, threshold)
    return compare_engines([*map(MemoryEngine, datasets)], chosen, settings, method, alternative, weighting)


def compare_engines(
    engines: Sequence[MemoryEngine],
    chosen: Metric | MetricFunction,
    settings: Settings,
    method: TestMethod = "auto",
    alternative: Alternative = "two-sided",
    weighting: GroupWeighting = "size",
) -> Comparison:
    """For two models from one call of `read_datasets`."""
    settings = replace(settings, method=cast(Method, method) if method in BOOTSTRAP_METHODS else "auto")
    datasets = [engine.dataset for engine in engines]
    _require_comparable(*datasets)
    grouped = datasets[0].groups is not None
    size = int(datasets[0].observations.sum())
    if not isinstance(chosen, Metric):
        a, b, test = compare_function(datasets, chosen, replace(settings, method=resampling_method(method)))
        return _comparison(test, name_of(chosen), a, b, size, settings.level, alternative)
    for engine in engines:
        require_support([chosen], engine.plan.spec, multiclass=engine.plan.classes is not None)

    def measured_by(engine: MemoryEngine) -> Measurement:
        query = Query(needs_by_view([chosen], engine.plan, per_class=False))
        summaries = engine.summarize(query if grouped else query_for_intervals(query, engine, [chosen], True))
        return measure([chosen], engine.plan, summaries, per_class=False)[0]

    measured = threads.run(measured_by, engines, rows=2 * len(datasets[0]))
    estimands = [one.overall for one in measured]
    if not grouped:
        a, b = (float(one.value[0]) for one in estimands)
        warn_undefined([measured[a == a]])
        test = _test_rows(engines, estimands, method, settings)
    else:
        a, b, test = _test_groups(engines[0], estimands, weighting, method, settings)
    if np.isnan(test.std_error) and not np.isnan(a - b):
        reason = "only one group has a value, or all have the same difference" if grouped else ONE_UNIT
        reason = "a value is infinite" if np.isinf(a - b) else reason
        warn(f"The standard error of the difference in {chosen} is undefined, and so NaN, because {reason}.")
    return _comparison(test, str(chosen), a, b, size, settings.level, alternative)


def _require_comparable(a: Dataset, b: Dataset) -> None:
    require_clusters(a)
    if a.groups is not None and a.clusters is not None:
        raise ValueError("With by, the groups are the units of sampling, so cluster has no place. Pass only one.")
    first, second = (p.classes.tolist() if isinstance(p, MulticlassDataset) else "two classes" for p in (a, b))
    if first != second:
        raise ValueError(
            f"score_a and score_b must predict the same classes in the same order, but predict {first} and {second}. "
            "Name the classes with labels=."
        )


@ignore_float_errors()
def _test_rows(engines: Sequence[MemoryEngine], estimands: Sequence[Estimand], method: str, settings: Settings) -> Test:
    metric = estimands[0].metric
    if method == "delong":
        require_area(metric)
    leads = discordant(engines[0], engines[1].dataset, metric) if method == "mcnemar" else None
    if method == "bootstrap" or method in BOOTSTRAP_METHODS or estimands[0].need is None:
        test = differences.by_bootstrap(engines, estimands, settings)
    else:
        model = differences.by_influence(engines, estimands, settings.stratified)
        if method == "delong":
            return differences.wald(model.value[0], np.sqrt(model.variance[0]), np.inf, settings.level, method)
        test = differences.joint(model, settings.level)
    if method == "permutation":
        return differences.permuted(test, *permuted_differences(engines[0], engines[1], metric, settings))
    return test if leads is None else differences.mcnemar(test, *leads)


def _test_groups(
    rows: MemoryEngine, measured: Sequence[Estimand], weighting: GroupWeighting, method: str, settings: Settings
) -> tuple[float, float, Test]:
    if method in ("delong", "mcnemar"):
        raise ValueError(f'method={method!r} is for rows, but with by the groups are compared. Pass method="auto".')
    if weighting == "positives" and rows.plan.classes is not None:
        raise ValueError('weighting="positives" is for two classes. Use "size" or "uniform".')
    gaps, weights = measured[0].value - measured[1].value, group_weights(measured[0].summary)[weighting]
    kept = ~np.isnan(gaps) & (weights > 0)
    if not kept.any():
        warn(f"The difference is undefined, and so NaN, because {measured[0].metric} is undefined in every group.")
        return np.nan, np.nan, differences.wald(np.nan, np.nan, np.nan, settings.level, "t over groups")
    gaps, weights = gaps[kept], weights[kept] / weights[kept].sum()
    a, b = (float(weighted_mean(one.value[kept], weights)[0]) for one in measured)
    _, error, df = weighted_mean(gaps, weights)
    constant = gaps[0] != 0 and np.ptp(gaps) <= 1e-12 * abs(gaps[0])  # which would pass for certainty
    test = differences.wald(a - b, np.nan if constant else float(error), float(df), settings.level, "t over groups")
    size = len(gaps)
    if method == "permutation":
        resampler = Resampler(Units(2 * size, None), settings)
        signed = resampler.sums(np.zeros(2 * size, np.uint8), 1, np.concatenate([gaps, -gaps]) * np.tile(weights, 2))
        test = differences.permuted(test, a - b, resampler.replicates(signed, draws.swapped)[0])
    elif method != "auto" and size > 1 and not constant:
        resampler = Resampler(
            Units(size, weights), replace(settings, method="bca") if method == "bootstrap" else settings
        )
        total, weight = (resampler.sums(np.zeros(size, np.uint8), 1, values) for values in (gaps, None))

        def mean(draw: draws.Draw) -> Floats:
            with ignore_float_errors():
                return np.asarray(total(draw)[0] / weight(draw)[0])

        test = differences.classical(resampler, mean, a - b)
    return a, b, test


def compare_independent(
    estimate_a: Estimate[float],
    estimate_b: Estimate[float],
    *,
    alternative: Alternative = "two-sided",
    confidence_level: float = 0.95,
) -> Comparison:
    """The difference between two estimates from different samples, by Welch's t test on their standard errors.

    >>> from rocsweep import delong
    >>> a, b = delong([0, 0, 0, 1, 1, 1], [1, 2, 4, 3, 5, 6]), delong([0, 0, 1, 1], [1, 3, 2, 4])
    >>> round(compare_independent(a, b).p_value, 3)
    0.737
    """
    level = options.confidence_level(confidence_level)
    options.one_of("alternative", alternative, get_args(Alternative))
    for name, estimate in (("estimate_a", estimate_a), ("estimate_b", estimate_b)):
        if not isinstance(estimate, Estimate) or np.ndim(estimate.value):
            given = "one for each group or class" if isinstance(estimate, Estimate) else type(estimate).__name__
            raise TypeError(f"{name} must be a single Estimate, as from delong or bootstrap, but is {given}.")
        if estimate.method is None:
            raise ValueError(
                f"{name} must have a standard error, but has none. Pass confidence_level=0.95 to evaluate."
            )
    a, b = estimate_a.value, estimate_b.value
    variances, sizes = np.square([estimate_a.std_error, estimate_b.std_error]), np.array([estimate_a.n, estimate_b.n])
    dfs = np.array([one.n - 1 if one.df is None else one.df for one in (estimate_a, estimate_b)])
    with ignore_float_errors():
        df = 1 / ((variances / variances.sum()) ** 2 / dfs).sum()
    error = np.sqrt(variances.sum()) if variances.sum() > 0 else np.nan
    if np.isnan(error):
        warn("Welch's test is undefined, and so NaN, because a standard error is undefined or both are zero.")
    test = differences.wald(a - b, error, df, level, "welch")
    names = " - ".join(dict.fromkeys([estimate_a.metric, estimate_b.metric]))
    return _comparison(test, names, a, b, int(sizes.sum()), level, alternative)


def _comparison(test: Test, name: str, a: float, b: float, n: int, level: float, side: Alternative) -> Comparison:
    low, high, error, statistic = map(float, test[:4])
    undefined = 0 if test.replicates is None else int(np.count_nonzero(~np.isfinite(test.replicates)))
    figures = a - b, low, high, error, statistic, test.p_value(side)
    return Comparison(*figures, test.method, name, a, b, n, level, side, float(test.df), undefined, test.replicates)

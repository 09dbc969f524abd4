"""The bootstrap of a user's own metric, which is called with each replicate's weights."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, cast

import numpy as np

from rocsweep.arrays import Array, Floats
from rocsweep.data.dataset import BinaryDataset, Dataset
from rocsweep.data.multiclass import MulticlassDataset
from rocsweep.inference.design import require_clusters
from rocsweep.inference.estimation import point_estimate, warn_missing_intervals
from rocsweep.inference.intervals.classical import BOOTSTRAP_METHODS, bootstrap_interval
from rocsweep.inference.intervals.interval import Interval
from rocsweep.inference.paired.differences import Test, classical
from rocsweep.inference.resampling.draws import Draw
from rocsweep.inference.resampling.groups import each_group
from rocsweep.inference.resampling.resampler import Resampler
from rocsweep.inference.settings import Method, Settings
from rocsweep.results.display import read_only
from rocsweep.results.estimate import Estimate

MetricFunction = Callable[..., float]


def name_of(function: MetricFunction) -> str:
    return str(getattr(getattr(function, "func", function), "__name__", "custom"))


class CustomMetric:
    """`function` on the rows of a dataset with no groups."""

    def __init__(self, dataset: Dataset, function: MetricFunction) -> None:
        self.function, self.rows = function, len(dataset)
        self.data = [read_only(array) for array in _arrays(dataset)]
        row_weights = dataset.weighting.total_weights
        self.value = self._call(np.ones(self.rows) if row_weights is None else row_weights.copy())

    def _call(self, row_weights: Floats) -> float:
        value = self.function(*self.data, sample_weight=row_weights)
        if np.size(value) != 1 or np.asarray(value).dtype.kind not in "biuf":
            raise TypeError(f"metric must return one number, but {name_of(self.function)} returned {value!r}.")
        return float(np.asarray(value).item())

    def statistic(self, resampler: Resampler) -> Callable[[Draw], Floats]:
        masses_of = resampler.sums(np.arange(self.rows), self.rows)

        def of_draw(draw: Draw) -> Floats:
            lanes = (draw.part(slice(lane, lane + 1)) for lane in range(draw.lanes))
            return np.array([self._call(masses_of(lane)[:, 0] * resampler.scale(lane)) for lane in lanes])

        return of_draw


def _arrays(dataset: Dataset) -> tuple[Array, Array]:
    if isinstance(dataset, BinaryDataset):
        return dataset.positive.astype(np.int64), dataset.rows.source.values
    if not isinstance(dataset, MulticlassDataset):
        raise ValueError('A metric that is a function cannot take task="multilabel". Name a metric, or pass one label.')
    scores = dataset.scores.values
    return dataset.classes[dataset.truth], scores if scores.ndim == 2 else dataset.classes[scores]


def resampling_method(method: str) -> Method:
    if method not in ("auto", "bootstrap", *BOOTSTRAP_METHODS):
        raise ValueError(
            f"method={method!r} does not fit a metric that is a function. "
            f'Pass "auto" or one of {", ".join(map(repr, BOOTSTRAP_METHODS))}.'
        )
    return cast(Method, method) if method in BOOTSTRAP_METHODS else "percentile"


def require_scores_as_given(higher_is_positive: bool, threshold: object) -> None:
    if not higher_is_positive or threshold is not None:
        given = f"threshold={threshold!r}" if higher_is_positive else "higher_is_positive=False"
        raise ValueError(
            f"A metric that is a function gets the scores as given, so it would ignore {given}. "
            "Apply that inside the function, or name a metric."
        )


def bootstrap_function(dataset: Dataset, function: MetricFunction, settings: Settings) -> Estimate[Any]:
    require_clusters(dataset)
    estimate: Estimate[Any]
    if dataset.groups is None:
        estimate = _of_sample(dataset, function, settings)
    else:
        estimate = Estimate.stack([_of_sample(group, function, own) for group, own in each_group(dataset, settings)])
    warn_missing_intervals([estimate], ", or the replicates hardly differ, as when there are no errors")
    return estimate


def compare_function(
    datasets: Sequence[Dataset], function: MetricFunction, method: str, settings: Settings, nulls: Floats, tested: bool
) -> tuple[Floats, Test | None]:
    """The two models' values, and the test of their difference."""
    if datasets[0].groups is not None or datasets[0].folds is not None:
        raise ValueError("by and folds are for a named metric, but metric is a function. Leave them out, or name one.")
    a, b = (CustomMetric(dataset, function) for dataset in datasets)
    resampler = Resampler.of(datasets[0], replace(settings, method=resampling_method(method)), threaded=False)
    of_a, of_b = a.statistic(resampler), b.statistic(resampler)
    test = classical(resampler, lambda draw: of_a(draw) - of_b(draw), a.value - b.value, nulls) if tested else None
    return np.array([[a.value], [b.value]]), test


def _of_sample(dataset: Dataset, function: MetricFunction, settings: Settings) -> Estimate[float]:
    method, custom = resampling_method(settings.method), CustomMetric(dataset, function)
    point = point_estimate(dataset, custom.value, name_of(function))
    if point.df == 0:  # one cluster
        return Interval(np.nan, np.nan, np.nan, method).around(point, settings.level)
    resampler = Resampler.of(dataset, settings, threaded=False)
    statistic = custom.statistic(resampler)
    replicates = resampler.replicates(statistic)
    acceleration = float(resampler.acceleration(statistic)) if method == "bca" else 0.0
    low, high, error = bootstrap_interval(method, custom.value, replicates, acceleration, settings.level)
    if low == high:
        low = high = np.nan  # with no range known for the metric, nothing can give it a width
    return Interval(low, high, error, method).with_replicates(replicates).around(point, settings.level)

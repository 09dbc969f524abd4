"""Differences between models on the same rows, in each group. Each model is sorted once, however many pairs."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Literal, NamedTuple, cast

import numpy as np

from rocsweep import threads
from rocsweep.arrays import Floats, Ints
from rocsweep.engines.memory import MemoryEngine
from rocsweep.inference.estimation import require_area
from rocsweep.inference.intervals.choice import analytic_interval, delong_name, resampled_interval
from rocsweep.inference.intervals.classical import BOOTSTRAP_METHODS
from rocsweep.inference.intervals.sizes import supporting_sizes
from rocsweep.inference.methods import PAIRED_NORMAL
from rocsweep.inference.paired import differences
from rocsweep.inference.paired.covariance import variances_of_differences
from rocsweep.inference.paired.differences import Test
from rocsweep.inference.paired.joint import joint
from rocsweep.inference.paired.margins import Measured, in_one_cluster, least_defined, measure_models
from rocsweep.inference.paired.permutation import discordant, permuted_differences
from rocsweep.inference.paired.tabulated import GRID, SIDES, TabulatedInterval
from rocsweep.inference.resampling.groups import each_group
from rocsweep.inference.resampling.resampler import Resampler
from rocsweep.inference.settings import Method, Settings
from rocsweep.inference.variance import Variances
from rocsweep.metrics.measurement import Estimand, warn_undefined
from rocsweep.metrics.metric import Metric
from rocsweep.summaries.sums import ignore_float_errors

TestMethod = Literal["auto", "delong", "bootstrap", "permutation", "mcnemar", "bca", "percentile", "basic", "normal"]

_THIN = 2  # a model whose own interval is so many times as wide as its replicates suggest rests on too few rows


class PairedModels(NamedTuple):
    """One metric of several models. Tests run over the pairs, and within each over the groups."""

    engines: Sequence[MemoryEngine]
    estimands: Sequence[Estimand]
    pairs: Ints  # the numbers of a and b in each

    @staticmethod
    def each(
        engines: Sequence[MemoryEngine], metrics: Sequence[Metric], pairs: Ints, tested: bool = True
    ) -> list["PairedModels"]:
        """By metric, with one warning for all that is undefined."""
        measured = measure_models(engines, metrics, tested)
        warn_undefined([*map(least_defined, measured)])
        return [PairedModels._of(models, pairs) for models in measured]

    @staticmethod
    def _of(models: Sequence[Measured], pairs: Ints) -> "PairedModels":
        return PairedModels([one.engine for one in models], [one.estimand for one in models], pairs)

    @property
    def metric(self) -> Metric:
        return self.estimands[0].metric

    @property
    def values(self) -> Floats:
        """By model and group."""
        return np.array([one.value for one in self.estimands], np.float64)

    @property
    def differences(self) -> Floats:
        with ignore_float_errors():
            return np.subtract(*self.values[self.pairs.T]).ravel()  # type: ignore[no-any-return]

    @ignore_float_errors()
    def test(self, method: TestMethod, settings: Settings, nulls: Floats) -> Test:
        settings = replace(settings, method=cast(Method, method) if method in BOOTSTRAP_METHODS else "auto")
        if method == "delong":
            require_area(self.metric)
        if method in ("permutation", "mcnemar") and (plan := self.engines[0].plan).multilabel:
            subject = "a mean over folds" if plan.folds else "multilabel data"
            raise ValueError(f'method={method!r} is not for {subject}. Pass method="auto".')
        pairs = [(self.engines[a], self.engines[b]) for a, b in self.pairs]
        leads = [discordant(a, b.dataset, self.metric) for a, b in pairs] if method == "mcnemar" else None
        is_drawn = method == "bootstrap" or method in BOOTSTRAP_METHODS or self.estimands[0].need is None
        if (is_drawn or method == "permutation") and self.engines[0].dataset.groups is not None:
            return self._of_each_group(method, settings, nulls)
        if method in BOOTSTRAP_METHODS:
            return self._classical(settings, nulls)
        test = self._by_bootstrap(settings, nulls) if is_drawn else self._by_influence(method, settings, nulls)
        if method == "permutation":
            each = (permuted_differences(a, b, self.metric, settings) for a, b in pairs)
            return Test.concatenate([differences.permuted(test.take([i]), *own) for i, own in enumerate(each)])
        return test if leads is None else differences.mcnemar(test, *np.hstack(leads))

    def _of_each_group(self, method: TestMethod, settings: Settings, nulls: Floats) -> Test:
        tests = []
        quiet = [replace(settings, progress=False)] * (len(self.engines) - 1)
        each = (each_group(engine.dataset, own) for engine, own in zip(self.engines, [settings, *quiet], strict=True))
        for group in zip(*each, strict=True):
            (models,) = measure_models([MemoryEngine(dataset) for dataset, _ in group], [self.metric])
            tests.append(self._of(models, self.pairs).test(method, group[0][1], nulls))
        return Test.concatenate(tests, interleave=True)

    def _by_influence(self, method: TestMethod, settings: Settings, nulls: Floats) -> Test:
        variances = [Variances(engine, settings.stratified) for engine in self.engines]
        rows, numbers = len(self.engines[0].dataset), range(len(variances))

        def of_model(i: int) -> tuple[Floats, Floats]:
            (influence,) = variances[i].influences(self.estimands[i])
            return influence, variances[i].of_influences(self.estimands[i], [influence])

        influences, own = zip(*threads.run(of_model, numbers, rows=rows * len(numbers)), strict=True)
        variance = variances_of_differences(variances[0], self.estimands[0], influences, np.array(own), self.pairs)
        variance = self._without_rounding(variance.ravel(), rows)
        if method == "delong":
            name = delong_name(self.estimands[0], variances[0])
            return differences.wald(self.differences, np.sqrt(variance), np.inf, settings.level, nulls, name)
        models: Any = [analytic_interval(self.estimands[i], variances[i], own[i]) for i in numbers]
        return differences.inverted(self._joint(models, own, variance, variances[0]), settings.level, nulls)

    def _without_rounding(self, variance: Floats, rows: int) -> Floats:
        size = np.abs(self.values[self.pairs.T]).max(axis=0).ravel()
        return np.where(np.sqrt(variance * rows) < 1e-15 * size, 0.0, variance)

    def _joint(self, models: Sequence[Any], own: Any, variance: Floats, of: Variances) -> Any:
        tables = [*map(TabulatedInterval.of, models, own)]
        a, b = (TabulatedInterval.concatenate([tables[i] for i in side]) for side in self.pairs.T)
        # Models that no row tells apart need not be equal, so one row that does is allowed for. At a threshold
        # the rows that tell them apart are often few, and one more is always allowed for.
        units = of.sizes(self.estimands[0].summary, self.estimands[0].recipe.view).units[2, : len(tables[0].value)]
        units = np.tile(units, len(self.pairs))
        trust, trials = np.where(variance > 0, 1.0, 1 - 1 / units), np.full(len(units), np.inf)
        if self.estimands[0].need == "cells":
            errors = np.array([model.errors for model in models])[self.pairs].sum(axis=1).ravel()
            trust = np.where(errors > 0, np.minimum(1 - 1 / (errors + 1), trust), 0.0)
        if self.metric.definition.mcnemar:
            trials = np.tile(supporting_sizes(self.estimands[0], of)[0], len(self.pairs))
        found = joint(a, b, variance, trust, trials)
        if not (of.clustered or self.estimands[0].summary.weighted):  # each model's interval is already cautious
            found = replace(found, df=2 * found.df)
        is_alone = np.tile(in_one_cluster(of, len(tables[0].value)), len(self.pairs))
        return replace(found, reaches=np.where(is_alone, np.nan, found.reaches))

    def _statistics(self, settings: Settings) -> tuple[Resampler, list[Any]]:
        resampler = Resampler.of(self.engines[0].dataset, settings)
        return resampler, [resampler.statistic(engine, [self.metric]) for engine in self.engines]

    def _classical(self, settings: Settings, nulls: Floats) -> Test:
        resampler, of = self._statistics(settings)
        return Test.concatenate(
            [
                differences.classical(resampler, lambda draw: of[a](draw)[0] - of[b](draw)[0], difference, nulls)  # noqa: B023
                for (a, b), difference in zip(self.pairs, self.differences, strict=True)
            ]
        )

    def _by_bootstrap(self, settings: Settings, nulls: Floats) -> Test:
        resampler, of = self._statistics(settings)
        drawn = resampler.replicates(lambda draw: np.array([statistic(draw) for statistic in of]))
        return self.of_replicates(drawn, settings, nulls)

    def of_replicates(self, drawn: Floats, settings: Settings, nulls: Floats) -> Test:
        """From shared draws, by model, group and draw."""
        gaps = np.subtract(*drawn[self.pairs.T]).reshape(-1, settings.n_resamples)
        variance = self._without_rounding(mean_and_variance(gaps)[1], 1)
        variances = [Variances(engine) for engine in self.engines]
        models = [*map(resampled_interval, self.estimands, variances, drawn)]
        found = self._joint(models, mean_and_variance(drawn)[1], variance, variances[0])
        if self.estimands[0].need is None:
            found = self._normal(found, models, drawn)
        return differences.inverted(found, settings.level, nulls).with_replicates(gaps)

    def _normal(self, cautious: TabulatedInterval, models: Sequence[Any], drawn: Floats) -> TabulatedInterval:
        """The normal interval of the paired replicates, reaching further by their bias, unless they say too little.

        Each model's own interval allows for the whole of its bias and jumps, but most of that cancels in a difference.
        """
        (mean, variance), definition = mean_and_variance(drawn), self.metric.definition
        seen, (a, b) = mean - self.values, self.pairs.T
        is_thin, most = np.zeros(seen.shape, bool), seen[self.pairs.T]
        if definition.interval.noise is None:
            widths = np.array([np.diff(model.interval(0.95), axis=0)[0] for model in models])
            is_thin = widths > _THIN * 3.92 * np.sqrt(variance)
        else:
            # Noise adds to a sum of gaps in quadrature, and replicates miss most of it where the true gaps are small.
            # It varies from sample to sample, so twice its square is allowed for in the model that seems better.
            own, noise = self.values[self.pairs.T], np.array([model.bias for model in models])[self.pairs.T]
            most = np.maximum(most, own - np.sqrt(np.maximum(own**2 - (1 + (own < own[::-1])) * noise**2, 0)))
        bias = np.maximum(most - seen[[b, a]], 0).reshape(2, 1, -1) * np.minimum(GRID, 1)
        span = np.ptp(definition.range_for(self.estimands[0].joins_classes))
        reaches = np.minimum(GRID * np.sqrt(cautious.variance) + bias, span - SIDES * cautious.value)
        is_normal = (cautious.variance > 0) & ~(is_thin[a] | is_thin[b]).ravel()
        method = PAIRED_NORMAL if is_normal.any() else cautious.method
        return replace(cautious, reaches=reaches, method=method).where(is_normal, cautious)


@ignore_float_errors()
def mean_and_variance(replicates: Floats) -> tuple[Floats, Floats]:
    """Over the last axis, of those that are finite."""
    defined = np.isfinite(replicates)
    count = defined.sum(axis=-1)
    mean = replicates.sum(axis=-1, where=defined) / count
    return mean, ((replicates - mean[..., None]) ** 2).sum(axis=-1, where=defined) / np.maximum(count - 1, 0)

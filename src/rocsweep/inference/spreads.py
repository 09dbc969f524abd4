"""What `method="auto"` means: the spread of each value, by the cheapest route that the coverage study supports."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from rocsweep.arrays import Array, Floats
from rocsweep.inference.influence import INFLUENCES, TWO_SAMPLES, cell_numbers, on_all_classes
from rocsweep.inference.profiled import Profiled
from rocsweep.inference.rules import BOOTSTRAP, DELTA, roughened, score_spread
from rocsweep.inference.sampling import Sample
from rocsweep.inference.scored import Scored
from rocsweep.metrics.counts import ignore_float_errors
from rocsweep.metrics.metric import Metric
from rocsweep.problems.measuring import Measurement
from rocsweep.problems.problem import MulticlassProblem, Problem
from rocsweep.sorting.tally import Tally
from rocsweep.summaries.gather import summarize_tally
from rocsweep.summaries.summary import Summary


def is_analytic(metric: Metric) -> bool:
    return metric.definition.kind == "threshold" or metric.name in INFLUENCES


class Target(NamedTuple):
    """A measurement's own value, or with `label` that of one class against the rest."""

    measured: Measurement
    label: int | None = None

    @staticmethod
    def all_of(measured: Measurement) -> list["Target"]:
        labels = range(len(measured.summaries)) if measured.is_multiclass else ()
        return [Target(measured), *(Target(measured, label) for label in labels)]

    @property
    def metric(self) -> Metric:
        return self.measured.metric

    @property
    def value(self) -> float:
        return float((self.measured.value if self.label is None else self.measured.per_class[self.label])[0])

    @property
    def summary(self) -> Summary:
        return self.measured.summaries[self.label or 0]

    @property
    def is_binary(self) -> bool:
        return self.label is not None or not self.measured.is_multiclass

    def bounds(self) -> tuple[float, float]:
        definition, summary = self.metric.definition, self.summary
        bounds = definition.range_for(not self.is_binary)
        if (
            definition.kind != "ranking"
            or np.isfinite(bounds).all()
            or (definition.scales_with_n and not self.is_binary)
        ):
            return bounds
        # The range depends on the parameters or the class sizes, and the worst and the best ranking span it.
        positive, negative = summary.positives * [0, 1, 1, 0], summary.negatives * [1, 0, 0, 1]
        extremes = Tally(np.array([1.0, 0.0, 1.0, 0.0]), positive, negative, np.array([0, 2, 4]))
        worst, best = self.metric.of(summarize_tally(extremes, summary.spec, self.metric.needs))
        return float(worst), float(best)


class Spreads:
    """For a problem with no groups."""

    def __init__(self, problem: Problem, stratified: bool = False) -> None:
        self.problem, self.stratified = problem, stratified
        self._samples: dict[int, Sample] = {}
        self._units: dict[int, Floats] = {}

    def of_other_model(self, problem: Problem) -> "Spreads":
        """For other scores on the same rows, which share what is known of those."""
        other = Spreads(problem, self.stratified)
        other._samples = self._samples
        return other

    def sample(self, label: int | None) -> Sample:
        label = label or 0
        if label not in self._samples:
            self._samples[label] = Sample(self.problem, self.problem.views("threshold")[label], self.stratified)
        return self._samples[label]

    def influence(self, target: Target) -> Floats:
        one, label = target
        if np.isnan(target.value):
            return np.full(len(self.problem), np.nan)
        if not target.is_binary:
            assert isinstance(self.problem, MulticlassProblem)
            return on_all_classes(self.problem, one, lambda k: self.influence(Target(one, k)))
        if one.metric.definition.kind != "threshold":
            return INFLUENCES[one.metric.name](
                self.problem.views(one.metric.definition.kind)[label or 0], target.summary
            )
        cells = self.independent(target)
        with ignore_float_errors():
            return np.asarray(
                (cells.elasticities * (cells.masses.sum() / cells.masses))[self._cell_numbers(label or 0)]
            )

    def variance(self, target: Target, influence: Floats, less: Floats | None = None) -> float:
        two_samples = target.is_binary and target.metric.name in TWO_SAMPLES
        return self.sample(target.label).variance(influence, less, two_samples=two_samples)

    def own_variance(self, target: Target) -> float:
        return self.variance(target, self.influence(target))

    def analytic(self, target: Target, influence: Floats | None = None) -> Profiled | Scored:
        """For a metric that `is_analytic`. Pass the `influence` if it is known already."""
        profiled = target.is_binary and target.metric.definition.kind == "threshold"
        if profiled and self.problem.clusters is None:
            return self.independent(target)
        variance = self.own_variance(target) if influence is None else self.variance(target, influence)
        if profiled:
            return self._clustered(target, variance)
        return self._scored(target, variance)

    def resampled(self, target: Target, replicates: Floats) -> Scored:
        defined = replicates[np.isfinite(replicates)]
        if len(defined) < 2:
            return replace(self._scored(target, np.nan), method=BOOTSTRAP, span=np.nan)
        spread = replace(self._scored(target, float(defined.var(ddof=1))), method=BOOTSTRAP)
        if is_analytic(target.metric):
            return spread
        summaries = [target.summary] if target.is_binary else target.measured.summaries
        return roughened(spread, defined, target.metric, summaries)

    def _scored(self, target: Target, variance: float) -> Scored:
        (units, observations), total = self._sizes(target), target.summary.total[0]
        spread = score_spread(target.metric, target.value, variance, target.bounds(), units, observations, total)
        return spread if target.is_binary else replace(spread, method=DELTA)

    def _sizes(self, target: Target) -> Floats:
        """The independent units and the observations that a value rests on: the smallest class that it divides by."""
        one, definition, sample = target.measured, target.metric.definition, self.sample(target.label)
        sizes = np.array([[target.summary.negatives[0], target.summary.positives[0], target.summary.total[0]]] * 2)
        if sample.weights is not None or self.problem.clusters is not None:
            sizes = np.array([sample.effective_units, sample.effective_observations])
        negatives, positives, everybody = sizes.T
        limits = [everybody]
        if target.is_binary:
            limits += [negatives] * ("negatives" in definition.divides_by)
            limits += [positives] * ("positives" in definition.divides_by)
            if one.metric.name != "recall_at_k" and (depth := dict(one.metric.parameters).get("k")):
                limits.append(np.full(2, depth * everybody[1] / target.summary.total[0]))
        elif one.average == "macro" and definition.divides_by:
            limits += [self._sizes(part) * len(one.summaries) for part in Target.all_of(one)[1:]]
        return np.asarray(np.maximum(np.min(limits, axis=0), 1))

    def _cell_numbers(self, label: int) -> Array:
        view = self.problem.views("threshold")[label]
        return cell_numbers(view.spec.flagged(view.rows.scores), self.sample(label).positive)

    def _cell_units(self, label: int) -> Floats:
        weights, _, masses = self.problem.weighting
        if weights is None or masses is None:
            return np.ones(4)
        if label not in self._units:
            self._units[label] = cell_units(self._cell_numbers(label), weights, masses)[:, 0]
        return self._units[label]

    def independent(self, target: Target) -> Profiled:
        masses, spec = np.array(target.summary.cells)[:, 0], target.summary.spec
        return Profiled(target.metric, spec, masses, self._cell_units(target.label or 0), self.stratified)

    def _clustered(self, target: Target, variance: float) -> Profiled:
        """Each cell counts for fewer observations, by the design effect.

        That is the ratio of the variances where many observations bear on it, and the clusters' size where none do.
        """
        alone, (units, observations) = self.independent(target), self._sizes(target)
        effect = max(observations / units, 1)
        if alone.variance > 0:
            effect = (alone.errors * variance / alone.variance + effect) / (alone.errors + 1)
        spread = replace(alone, units=alone.units * effect, freedom=max(units - 1, 1))
        spread.variance = variance
        return spread


def cell_units(slots: Array, weights: Floats, masses: Floats, groups: int = 1) -> Floats:
    """By cell and group, the weight of a typical observation. `slots` is `cell * groups + group` for each row.

    An empty cell takes that of its class, or else of its group.
    """
    scale = weights.max()
    sums, squares = (np.bincount(slots, x, 4 * groups).reshape(4, groups) for x in (masses, masses * (weights / scale)))
    with ignore_float_errors():
        own, of_class = squares / sums, np.tile((squares[:2] + squares[2:]) / (sums[:2] + sums[2:]), (2, 1))
        return np.asarray(
            scale * np.where(own > 0, own, np.where(of_class > 0, of_class, squares.sum(0) / sums.sum(0)))
        )

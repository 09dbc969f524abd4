"""Threshold metrics at many thresholds, and at a chosen one."""

import contextlib
from dataclasses import dataclass
from typing import Any

import numpy as np

from rocsweep.arrays import Array
from rocsweep.data.score_spec import ScoreSpec
from rocsweep.metrics.metric import Metric, MetricLike, as_metric, require_threshold_metrics
from rocsweep.results.display import MAX_ROWS, Result, Table, abridged, cell, key
from rocsweep.results.estimate import Estimate
from rocsweep.results.report import ByMetric
from rocsweep.summaries.cells import ConfusionCounts

_NO_INTERVALS = "{} needs intervals, and none were asked for. Pass confidence_level=0.95."


@dataclass(frozen=True, eq=False)
class IntervalEnds(ByMetric[Array]):
    entries: dict[Metric, Array]


@dataclass(frozen=True, eq=False, repr=False)
class ThresholdTable(Result, ByMetric[Array]):
    """Threshold metrics at many thresholds. `table[metric]` is an array that runs with `table.thresholds`.

    Attributes
    ----------
    entries : dict
        The columns, by `Metric`.
    thresholds : ndarray
        One for each row.
    higher_is_positive : bool
        Whether a score is flagged at or above the threshold, rather than at or below it.
    confidence_level : float or None
        That of the intervals, if there are any.
    ends : tuple or None
        `low` and `high`, if there are intervals.
    """

    entries: dict[Metric, Array]
    thresholds: Array
    higher_is_positive: bool = True
    confidence_level: float | None = None
    ends: tuple[IntervalEnds, IntervalEnds] | None = None

    @property
    def low(self) -> ByMetric[Array]:
        """By metric, the lower end of the interval at each threshold."""
        if self.ends is None:
            raise AttributeError(_NO_INTERVALS.format("low"))
        return self.ends[0]

    @property
    def high(self) -> ByMetric[Array]:
        """By metric, the upper end of the interval at each threshold."""
        if self.ends is None:
            raise AttributeError(_NO_INTERVALS.format("high"))
        return self.ends[1]

    def to_dict(self) -> dict[str, Array]:
        """Columns ready for a data frame. The ends of a metric's intervals add `_low` and `_high` to its name."""
        columns = {"threshold": self.thresholds}
        for metric, values in self.entries.items():
            columns[str(metric)] = values
            if self.ends is not None:
                columns |= {f"{metric}_low": self.low.entries[metric], f"{metric}_high": self.high.entries[metric]}
        return columns

    def _text(self, metric: Metric, i: int) -> str:
        text = cell(self.entries[metric][i])
        if self.ends is None or np.isnan(low := self.low.entries[metric][i]):
            return text
        return f"{text} ({cell(low)} to {cell(self.high.entries[metric][i])})"

    def sections(self) -> list[str | Table]:
        header = [f"score {'>=' if self.higher_is_positive else '<='}", *self]
        rows = [
            ["..."] * len(header)
            if i is None
            else [key(self.thresholds[i]), *(self._text(metric, i) for metric in self.entries)]
            for i in abridged(len(self.thresholds), MAX_ROWS)
        ]
        level = "" if self.confidence_level is None else f", with {100 * self.confidence_level:g}% intervals"
        return [Table(header, rows), f"{len(self.thresholds):,} thresholds{level}."]


def threshold_metric(name: MetricLike, spec: ScoreSpec) -> Metric:
    """For a result that computes any threshold metric that it is indexed by."""
    try:
        metric = as_metric(name)
        require_threshold_metrics([metric], spec)
    except ValueError as error:
        raise KeyError(str(error)) from None
    return metric


@dataclass(frozen=True, eq=False, repr=False)
class OperatingPoint(Result, ByMetric[float]):
    """The best threshold. `point[metric]` gives any threshold metric there, on the rows that chose it.

    Attributes
    ----------
    entries : dict
        The metrics that it prints, by `Metric`.
    threshold : float or int
        An observed score, or infinite for flagging nobody.
    goal : str
        What it is best at, in words.
    counts : tuple
        The tp, fp, fn and tn.
    spec : ScoreSpec
        How the scores were read.
    uncertainty : tuple or None
        `threshold_interval` and `corrected`, if a confidence level was given.
    """

    entries: dict[Metric, float]
    threshold: Any
    goal: str
    counts: tuple[float, float, float, float]
    spec: ScoreSpec
    uncertainty: tuple[tuple[Any, Any], ByMetric[Estimate[float]]] | None = None

    @property
    def threshold_interval(self) -> tuple[Any, Any]:
        """The lowest and the highest that the population's best threshold may be."""
        if self.uncertainty is None:
            raise AttributeError(_NO_INTERVALS.format("threshold_interval"))
        return self.uncertainty[0]

    @property
    def corrected(self) -> ByMetric[Estimate[float]]:
        """By any threshold metric, an `Estimate` of what this threshold will give on new rows."""
        if self.uncertainty is None:
            raise AttributeError(_NO_INTERVALS.format("corrected"))
        return self.uncertainty[1]

    def __getitem__(self, name: MetricLike) -> float:
        with contextlib.suppress(KeyError):
            return super().__getitem__(name)
        metric = threshold_metric(name, self.spec)
        return float(metric.of_cells(ConfusionCounts(*np.array(self.counts)[:, None]), self.spec, self.threshold)[0])

    def to_dict(self) -> dict[str, Any]:
        """The threshold and the metrics. With intervals, `_corrected`, `_low` and `_high` are added to their names."""
        found: dict[Any, Any] = {"threshold": self.threshold, **self}
        if self.uncertainty is not None:
            found["threshold_low"], found["threshold_high"] = self.threshold_interval
            for name, one in self.corrected.items():
                found |= {f"{name}_corrected": one.value, f"{name}_low": one.low, f"{name}_high": one.high}
        return found

    def sections(self) -> list[str | Table]:
        rule = f"score {'>=' if self.spec.higher_is_positive else '<='} {key(self.threshold)}"
        headline = f"Flag {f'when {rule}' if any(self.counts[:2]) else 'nobody'}: the {self.goal}."
        rows = [[str(metric), cell(value)] for metric, value in self.entries.items()]
        if self.uncertainty is None:
            caveat = (
                "These figures are in-sample, and flatter: these rows chose the threshold. "
                "Pass confidence_level=0.95 to correct them."
            )
            return [headline, Table(["metric", "value"], rows), caveat]
        estimates, (low, high) = list(self.corrected.values()), self.threshold_interval
        interval, infeasible = estimates[0].header()[1], estimates[0].n_undefined
        rows = [row + one.texts()[:2] for row, one in zip(rows, estimates, strict=True)]
        return [
            f"{headline} The threshold's {interval} is {key(low)} to {key(high)}.",
            Table(["metric", "in sample", "corrected", interval], rows),
            "The corrected figures are what to expect on new rows."
            + f" No threshold could be chosen in {infeasible:,} replicates, which are left out." * bool(infeasible),
        ]

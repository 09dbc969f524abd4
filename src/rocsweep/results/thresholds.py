"""Threshold metrics at many thresholds, and at a chosen one."""

import contextlib
from dataclasses import dataclass
from typing import Any

import numpy as np

from rocsweep.arrays import Array
from rocsweep.data.score_spec import ScoreSpec
from rocsweep.metrics.metric import Metric, MetricLike, as_metric, require_threshold_metrics
from rocsweep.results.display import MAX_ROWS, Result, Table, abridged, cell, key
from rocsweep.results.report import ByMetric
from rocsweep.summaries.cells import ConfusionCounts


@dataclass(frozen=True, eq=False, repr=False)
class ThresholdTable(Result, ByMetric[Array]):
    """`table[metric]` is an array that runs with `table.thresholds`."""

    entries: dict[Metric, Array]
    thresholds: Array
    higher_is_positive: bool = True

    def to_dict(self) -> dict[str, Array]:
        """Columns ready for a data frame."""
        return {"threshold": self.thresholds, **{str(metric): values for metric, values in self.entries.items()}}

    def sections(self) -> list[str | Table]:
        header = [f"score {'>=' if self.higher_is_positive else '<='}", *self]
        rows = [
            ["..."] * len(header)
            if i is None
            else [key(self.thresholds[i]), *(cell(values[i]) for values in self.entries.values())]
            for i in abridged(len(self.thresholds), MAX_ROWS)
        ]
        return [Table(header, rows), f"{len(self.thresholds):,} thresholds."]


@dataclass(frozen=True, eq=False, repr=False)
class OperatingPoint(Result, ByMetric[float]):
    """The best threshold. `point[metric]` gives any threshold metric there, on the rows that chose it."""

    entries: dict[Metric, float]
    threshold: Any
    goal: str
    counts: tuple[float, float, float, float]  # tp, fp, fn, tn
    spec: ScoreSpec

    def __getitem__(self, name: MetricLike) -> float:
        with contextlib.suppress(KeyError):
            return super().__getitem__(name)
        try:
            metric = as_metric(name)
            require_threshold_metrics([metric], self.spec)
        except ValueError as error:
            raise KeyError(str(error)) from None
        return float(metric.of_cells(ConfusionCounts(*np.array(self.counts)[:, None]), self.spec, self.threshold)[0])

    def to_dict(self) -> dict[str, Any]:
        return {"threshold": self.threshold, **self}  # type: ignore[dict-item]

    def sections(self) -> list[str | Table]:
        rule = f"score {'>=' if self.spec.higher_is_positive else '<='} {key(self.threshold)}"
        return [
            f"Flag {'nobody' if self['flagged'] == 0 else f'when {rule}'}: the {self.goal}.",
            Table(["metric", "value"], [[str(metric), cell(value)] for metric, value in self.entries.items()]),
            "These figures are in-sample. They flatter, as these rows chose the threshold: confirm them on new rows.",
        ]

"""The report of a `ThresholdCounter` at all its thresholds."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from rocsweep.api.reporting import make_report
from rocsweep.api.thresholds import table_of_cells
from rocsweep.arrays import Array, Floats
from rocsweep.inference.settings import Settings
from rocsweep.metrics.metric import Metric
from rocsweep.results.means import group_weights
from rocsweep.results.report import Report
from rocsweep.streaming.engine import StreamEngine
from rocsweep.summaries.axes import THRESHOLD


@dataclass(frozen=True, eq=False, repr=False)
class ThresholdReport(Report[Floats]):
    """A `Report` in which each figure is an array that runs with the thresholds, after any groups.

    Attributes
    ----------
    thresholds : ndarray
        The counter's thresholds, in the order that they were given.
    n, score_type, threshold, higher_is_positive, pos_label, dropped, groups, labels, average, confusion, notes
        As in `Report`.
    ignored, key_names, multilabel, models
        As in `Report`.
    """

    thresholds: Any = None

    def _keys(self) -> dict[str, Array | None]:
        keys = super()._keys()
        return {"group": keys["group"], "threshold": self.thresholds, "label": keys["label"]}


def report_by_threshold(
    engine: StreamEngine, thresholds: Array, metrics: list[Metric], settings: Settings | None
) -> ThresholdReport:
    summary = engine.summaries["classes"]
    # As in a table, NaN where no row or every row is predicted positive gets no warning. An absent class does.
    first = np.minimum(summary.positives, summary.negatives).argmin() // len(thresholds) * len(thresholds)
    cells = summary.cells.map(lambda all_cells: all_cells[first : first + len(thresholds)])
    table_of_cells(metrics, cells, thresholds, engine.plan.spec, summary.weighted)
    report, one = make_report(engine, metrics, settings, warns=False), summary.select(THRESHOLD, 0)
    weights = group_weights(one) if report.group_weights else {}
    report = replace(report, threshold=None, n=report.n // len(thresholds), group_weights=weights)
    return ThresholdReport(**vars(report), thresholds=thresholds)

"""Threshold metrics at every threshold, from one sweep."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from rocsweep.api.inputs import ByModel, Keys, Scores, Table, for_each_part, open_models
from rocsweep.arrays import Array, Data
from rocsweep.data.dataset import require_binary
from rocsweep.data.labels import PosLabel
from rocsweep.data.read_options import Missing
from rocsweep.data.score_spec import ScoreSpec, ScoreType, read_thresholds
from rocsweep.data.shapes import Task
from rocsweep.engines.memory import MemoryEngine
from rocsweep.metrics.metric import Metric, MetricLike, as_metrics, require_threshold_metrics
from rocsweep.metrics.selection import DEFAULT_COLUMNS
from rocsweep.results.display import read_only
from rocsweep.results.thresholds import ThresholdTable
from rocsweep.sorting.ranges import TalliedRanges, order_rows
from rocsweep.summaries.cells import ConfusionCounts
from rocsweep.summaries.threshold_counts import cells_at, tabulate
from rocsweep.undefined import warn


def threshold_table(
    y_true: Data,
    y_score: Scores,
    metrics: MetricLike | Iterable[MetricLike] | None = None,
    *,
    thresholds: Data | float | None = None,
    by: Keys | None = None,
    data: Table | None = None,
    task: Task | None = None,
    ignore_label: PosLabel = None,
    pos_label: PosLabel = None,
    higher_is_positive: ByModel[bool] = True,
    sample_weight: Data | None = None,
    counts: Data | None = None,
    missing: Missing = "raise",
    score_type: ByModel[ScoreType] = "auto",
    labels: Data | None = None,
) -> Any:
    """Threshold metrics at the `thresholds` given, in their order, or at each distinct score from the strictest.

    >>> table = threshold_table([0, 1, 0, 1], [0.1, 0.4, 0.4, 0.8], ["recall", "fp"])
    >>> table.thresholds, table["recall"], table["fp"]
    (array([0.8, 0.4, 0.1]), array([0.5, 1. , 1. ]), array([0, 1, 2]))
    """
    return for_each_part(open_models(locals()), "threshold_table", lambda rows: _of_rows(rows, metrics, thresholds))


def _of_rows(
    engine: MemoryEngine, metrics: MetricLike | Iterable[MetricLike] | None, thresholds: Data | float | None
) -> ThresholdTable:
    dataset = engine.dataset
    rows, spec = require_binary(dataset, "threshold_table").rows, dataset.spec
    chosen = DEFAULT_COLUMNS if metrics is None else as_metrics(metrics)
    require_threshold_metrics(chosen, spec)
    weighted = dataset.weighting.weights is not None
    cuts = None if thresholds is None else read_thresholds(thresholds, spec)
    ranges = TalliedRanges(order_rows(rows, spec.higher_is_positive).tally())
    if cuts is not None:
        return table_of_cells(chosen, cells_at(ranges, cuts, spec.higher_is_positive), cuts, spec, weighted)
    columns = tabulate(ranges, lambda cells, scores: columns_of(chosen, cells, scores, spec, weighted))
    return _table(chosen, columns, rows.source.restored(ranges.whole.scores), spec, ranges.totals)


def columns_of(
    metrics: Sequence[Metric], cells: ConfusionCounts, thresholds: Array, spec: ScoreSpec, weighted: bool
) -> Iterator[Array]:
    """One at a time, so that each can be used while it is in the cache."""
    return (m.of_cells(cells, spec, thresholds).astype(m.dtype(weighted), copy=False) for m in metrics)


def table_of_cells(
    metrics: Sequence[Metric], cells: ConfusionCounts, thresholds: Array, spec: ScoreSpec, weighted: bool
) -> ThresholdTable:
    """The table for counts that are already known at `thresholds`."""
    totals = float(cells.positives[0]), float(cells.negatives[0])
    columns = list(columns_of(metrics, cells, thresholds, spec, weighted))
    return _table(metrics, columns, thresholds, spec, totals)


def _table(
    metrics: Sequence[Metric], columns: list[Array], thresholds: Array, spec: ScoreSpec, totals: tuple[float, float]
) -> ThresholdTable:
    # NaN at an end of the table, where nobody or everybody is flagged, is in every table and no news.
    if 0 in totals and (
        empty := [str(m) for m, values in zip(metrics, columns, strict=True) if np.isnan(values).all()]
    ):
        absent = "positives" if totals[0] == 0 else "negatives"
        warn(f"Undefined, and so NaN: {', '.join(empty)} because there are no {absent}.")
    entries = dict(zip(metrics, map(read_only, columns), strict=True))
    return ThresholdTable(entries, thresholds, spec.higher_is_positive)

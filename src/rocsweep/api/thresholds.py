"""Threshold metrics at every threshold, from one sweep."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal, Unpack, overload

import numpy as np

from rocsweep.api.inputs import (
    Accumulated,
    ByModel,
    Keys,
    PartOptions,
    Scores,
    Table,
    for_each_part,
    open_models,
    takes_accumulator,
)
from rocsweep.arrays import Array, Data
from rocsweep.data.dataset import require_binary
from rocsweep.data.labels import PosLabel
from rocsweep.data.read_options import Missing
from rocsweep.data.score_spec import ScoreSpec, ScoreType, read_thresholds
from rocsweep.data.shapes import Task
from rocsweep.engines.memory import MemoryEngine
from rocsweep.inference.settings import Settings, settings_if_wanted
from rocsweep.inference.thresholds import ThresholdSample
from rocsweep.metrics.metric import Metric, as_metrics, require_threshold_metrics
from rocsweep.metrics.selection import DEFAULT_COLUMNS, MetricsLike
from rocsweep.results.display import read_only
from rocsweep.results.thresholds import IntervalEnds, ThresholdTable
from rocsweep.sorting.ranges import TalliedRanges, order_rows
from rocsweep.summaries.cells import ConfusionCounts
from rocsweep.summaries.threshold_counts import cells_at, tabulate
from rocsweep.undefined import warn


class _TableOptions(PartOptions, total=False):
    thresholds: Data | float | None
    confidence_level: float | None


@overload
def threshold_table(  # type: ignore[overload-overlap]
    y_true: Data,
    y_score: Mapping[Any, Data],
    metrics: MetricsLike = None,
    *,
    by: Keys | None = None,
    task: Task | None = None,
    **options: Unpack[_TableOptions],
) -> dict[Any, ThresholdTable]: ...
@overload
def threshold_table(
    y_true: Data,
    y_score: Data | None = None,
    metrics: MetricsLike = None,
    *,
    by: None = None,
    task: Literal["binary"] | None = None,
    **options: Unpack[_TableOptions],
) -> ThresholdTable: ...
@overload
def threshold_table(
    y_true: Data,
    y_score: Data | None = None,
    metrics: MetricsLike = None,
    *,
    by: Keys | None = None,
    task: Task | None = None,
    **options: Unpack[_TableOptions],
) -> dict[Any, ThresholdTable]: ...
@overload
def threshold_table(  # its groups and labels, which decide whether there is a dict, are not in its type
    y_true: Accumulated, metrics: MetricsLike = None, **options: Unpack[_TableOptions]
) -> ThresholdTable | Any: ...
@takes_accumulator  # type: ignore[misc]  # it moves the argument that follows an accumulator
def threshold_table(
    y_true: Data | Accumulated,
    y_score: Scores | None = None,
    metrics: MetricsLike = None,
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
    confidence_level: float | None = None,
    cluster: Data | None = None,
    stratified: bool = False,
) -> ThresholdTable | dict[Any, ThresholdTable]:
    """Threshold metrics at the `thresholds` given, in their order, or at each distinct score from the strictest.

    Parameters
    ----------
    y_true, y_score : array-like
        The truth and the scores, as in `evaluate`.
    metrics : str, Metric or a list of them, optional
        Threshold metrics. By default the four counts, the number flagged, and the usual rates.
    thresholds : float or array-like, optional
        A row is predicted positive, or flagged, when its score is at least the threshold.
    by, data, task, ignore_label, pos_label, higher_is_positive, sample_weight, counts, missing, score_type, labels
        How the data is read, as in `evaluate`.
    confidence_level : float, optional
        Adds `low` and `high`: at each threshold, the interval that `evaluate` gives there. Each holds on its own, for
        a threshold that was not chosen on these rows.
    cluster : array-like, optional
        Rows with one key are not independent.
    stratified : bool
        Whether the sizes of the classes were fixed by design.

    Returns
    -------
    ThresholdTable, or a dict of them
        The dict is by model, group and label. Its keys are tuples if there are several of those.

    Examples
    --------
    >>> table = threshold_table([0, 1, 0, 1], [0.1, 0.4, 0.4, 0.8], ["recall", "fp"])
    >>> table.thresholds, table["recall"], table["fp"]
    (array([0.8, 0.4, 0.1]), array([0.5, 1. , 1. ]), array([0, 1, 2]))
    """
    models = open_models(locals())
    settings = settings_if_wanted(confidence_level, "auto", 2000, stratified, 0, None)

    def of_part(rows: MemoryEngine) -> ThresholdTable:
        table = _of_rows(rows, metrics, thresholds)
        return table if settings is None else _with_intervals(table, rows, settings)

    return for_each_part(models, "threshold_table", of_part)


def _with_intervals(table: ThresholdTable, rows: MemoryEngine, settings: Settings) -> ThresholdTable:
    metrics = list(table.entries)
    ends = ThresholdSample.of(rows, table.thresholds).ends(metrics, settings.level, settings.stratified)
    # A ratio with no value may have a lower end.
    ends[:, np.isnan(list(table.entries.values())) & (ends[1] != np.inf)] = np.nan
    low, high = (IntervalEnds(dict(zip(metrics, map(read_only, side), strict=True))) for side in ends)
    return replace(table, ends=(low, high), confidence_level=settings.level)


def _of_rows(engine: MemoryEngine, metrics: MetricsLike, thresholds: Data | float | None) -> ThresholdTable:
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
    # NaN at an end of the table, where nobody or everybody is flagged, is normal and gets no warning.
    if 0 in totals and (
        empty := [str(m) for m, values in zip(metrics, columns, strict=True) if np.isnan(values).all()]
    ):
        absent = "positives" if totals[0] == 0 else "negatives"
        warn(f"Undefined, and so NaN: {', '.join(empty)} because there are no {absent}.")
    entries = dict(zip(metrics, map(read_only, columns), strict=True))
    return ThresholdTable(entries, thresholds, spec.higher_is_positive)

"""The replicates of some measurements: from the rows, or from synthetic ones where only summaries are held."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rocsweep.arrays import Floats
from rocsweep.engines.base import Engine
from rocsweep.engines.memory import MemoryEngine
from rocsweep.inference.resampling import synthetic
from rocsweep.inference.resampling.resampler import Resampler
from rocsweep.inference.settings import Settings
from rocsweep.metrics.measurement import Estimand, Measurement
from rocsweep.metrics.metric import Metric
from rocsweep.summaries.axes import LABEL


class Replicates(NamedTuple):
    values: Floats  # by segment and draw
    acceleration: Floats  # BCa's, by segment; zero for other methods


def _is_counted(measurement: Measurement) -> bool:
    """Whether the confusion counts hold all that its replicates depend on."""
    return measurement.overall.need == "cells" and not measurement.overall.plan.multilabel


def _needs_only_cells(measured: Sequence[Measurement]) -> bool:
    return all(_is_counted(one) for one in measured)


def rows_to_resample(engine: Engine, measured: Sequence[Measurement]) -> MemoryEngine | None:
    """Rows that lie elsewhere are not fetched where the counts of the cells do as well."""
    is_counted = _needs_only_cells(measured) and not measured[0].overall.summary.weighted
    return None if is_counted and not isinstance(engine, MemoryEngine) else engine.rows()


def needs_ranges(engine: Engine, measured: Sequence[Measurement]) -> bool:
    """Whether these are to be resampled in the partitions, since their rows are too many to fetch."""
    if not measured or isinstance(engine, MemoryEngine) or (_needs_only_cells(measured) and not engine.is_clustered):
        return False
    return engine.rows() is None and engine.unit_ranges() is not None


def replicates_in_ranges(engine: Engine, metrics: Sequence[Metric], settings: Settings) -> Floats:
    """By metric, group and draw."""
    from rocsweep.inference.resampling.partitioned import replicates_of_ranges

    if settings.stratified:
        engine.require_rows("Resampling with stratified=True")
    if settings.method == "bca" or (settings.method == "delong" and engine.is_clustered):
        engine.require_rows(f"method={settings.method!r}{' with cluster' * (settings.method == 'delong')}")
    if (ranges := engine.unit_ranges()) is None:
        raise ValueError(f"Resampling several classes or labels needs the rows themselves, {engine.why_no_rows()}")
    return replicates_of_ranges(ranges, engine.plan.spec, metrics, settings)


def resample(engine: Engine, measured: Sequence[Measurement], settings: Settings) -> dict[Estimand, Replicates]:
    """For one group. An estimand that needs the rows' joint distribution is left out if there are no rows."""
    if (rows := rows_to_resample(engine, measured)) is not None:
        return _of_rows(synthetic.collapsed(rows, measured), measured, settings)
    if (
        engine.plan.classes is None
        and measured[0].overall.summary.tally is not None
        and not _needs_only_cells(measured)
    ):
        return _of_rows(synthetic.of_tally(engine.plan, measured[0].overall.summary), measured, settings)
    counted, found = [one for one in measured if _is_counted(one)], {}
    if counted:
        found = _of_rows(synthetic.of_cells(engine.plan, counted[0].overall.summary), counted, settings)
    separable = [part for one in measured if one not in counted for part in one.estimands if not part.is_pooled]
    separable = [one for one in separable if one.recipe.view != "micro" and one.summary.tally is not None]
    for summary in {one.summary: None for one in separable}:
        own = [one for one in separable if one.summary is summary]
        columns = [summary.select(LABEL, k) for k in range(summary.axes.labels)] if summary.axes.keys else [summary]
        each = [
            _run(synthetic.of_tally(engine.plan, column), [one.metric for one in own], False, settings)
            for column in columns
        ]
        values, acceleration = (np.stack(arrays, axis=1) for arrays in zip(*each, strict=True))
        found |= {one: Replicates(values[i], acceleration[i]) for i, one in enumerate(own)}
    return found


def _of_rows(rows: MemoryEngine, measured: Sequence[Measurement], settings: Settings) -> dict[Estimand, Replicates]:
    estimands = [part for one in measured for part in one.estimands]
    found = _run(rows, [one.metric for one in measured], len(estimands) > len(measured), settings)
    ends = np.cumsum([len(one.value) for one in estimands])[:-1]
    return dict(zip(estimands, map(Replicates, *(np.split(array, ends) for array in found)), strict=True))


def _run(rows: MemoryEngine, metrics: Sequence[Metric], per_class: bool, settings: Settings) -> Replicates:
    resampler = Resampler.of(rows.dataset, settings)
    statistic = resampler.statistic(rows, metrics, per_class)
    values = resampler.replicates(statistic)
    return Replicates(values, resampler.acceleration(statistic) if settings.method == "bca" else np.zeros(len(values)))

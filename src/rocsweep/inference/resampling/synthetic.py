"""Few rows with counts that resample as the real ones would, so that a replicate costs a few binomial draws."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from rocsweep import tuning
from rocsweep.arrays import Array, Ints
from rocsweep.data.column import Column
from rocsweep.data.dataset import BinaryDataset
from rocsweep.data.multiclass import MulticlassDataset
from rocsweep.data.plan import Plan
from rocsweep.data.rows import Weighting, marked_rows
from rocsweep.engines.memory import MemoryEngine
from rocsweep.metrics.measurement import Measurement
from rocsweep.summaries.needs import ORDERED
from rocsweep.summaries.summary import Summary
from rocsweep.summaries.sums import WeightSums, ignore_float_errors


def collapsed(rows: MemoryEngine, measured: Sequence[Measurement]) -> MemoryEngine:
    """With the rows that these metrics cannot tell apart merged, if that leaves far fewer."""
    dataset = rows.dataset
    if not isinstance(dataset, BinaryDataset) or dataset.clusters or dataset.weighting.weights is not None:
        return rows
    if all(one.overall.need == "cells" for one in measured):
        return of_cells(rows.plan, measured[0].overall.summary)
    if any(one.metric.needs & ORDERED for one in measured):
        tally = rows.ordering().tally
        if 2 * len(tally.scores) <= min(tuning.FEW_UNITS, len(dataset) // tuning.MIN_REPEATS):
            return of_table(rows.plan, tally.scores, WeightSums(np.array([tally.negative, tally.positive])))
    return rows


def of_cells(plan: Plan, summary: Summary) -> MemoryEngine:
    if plan.is_multiclass:
        assert summary.matrix is not None
        (cells, weighting), (_, truth, predicted) = _rows(summary.matrix.sums), summary.matrix.coordinates()
        scores = Column("y_score", predicted[cells])
        return MemoryEngine(MulticlassDataset(plan=plan, weighting=weighting, truth=truth[cells], scores=scores))
    assert summary.confusion is not None
    spec = replace(summary.spec, dtype="float64", threshold=np.clip(float(summary.spec.threshold), -1e308, 1e308))
    table = summary.confusion.map(lambda cells: cells[[[1, 3], [0, 2]], 0])
    return of_table(replace(plan, spec=spec), np.array([spec.nobody, -spec.nobody]), table)


def of_tally(plan: Plan, summary: Summary) -> MemoryEngine:
    """For one segment, as a problem of two classes."""
    assert summary.tally is not None
    return of_table(
        replace(plan, spec=summary.spec, classes=None, multilabel=False), summary.tally.scores, summary.tally.sums
    )


def of_table(plan: Plan, scores: Array, table: WeightSums) -> MemoryEngine:
    """From a table by class and score."""
    cells, weighting = _rows(table.map(lambda values: values[::-1]))
    negative, entries = np.divmod(cells, len(scores))
    rows = marked_rows(negative == 0, Column("y_score", scores[entries]), weighting)
    return MemoryEngine(BinaryDataset(plan=plan, weighting=weighting, rows=rows))


def _rows(table: WeightSums) -> tuple[Ints, Weighting]:
    """Rows that could have given this table: the flat cell of each, and its weighting.

    A weighted cell becomes some heavy observations and some light ones, with the cell's own number, weight and sum of
    squared weights. Every variance that is linear in the squared weights is then that of the real rows.
    """
    cells = np.flatnonzero(table.counts)
    counts = table.counts.ravel()[cells].astype(np.float64)
    if not table.weighted:
        return cells, Weighting() if counts.max(initial=1) == 1 else Weighting(None, counts, counts)
    mean = table.weights.ravel()[cells] / counts
    with ignore_float_errors():  # the variance over the squared mean
        dispersion = np.nan_to_num(table.squares.ravel()[cells] / counts / mean / mean - 1, posinf=0)
    uneven = np.flatnonzero((dispersion > 1e-9) & (counts > 1))
    dispersion = dispersion[uneven]
    heavy = np.maximum(np.floor(counts[uneven] / (1 + dispersion) / 2), 1)
    counts[uneven] -= heavy
    heavy_weights = mean[uneven] * (1 + np.sqrt(dispersion * counts[uneven] / heavy))
    mean[uneven] *= np.maximum(1 - np.sqrt(dispersion * heavy / counts[uneven]), 1e-15)
    weights, counts = np.concatenate([mean, heavy_weights]), np.concatenate([counts, heavy])
    return np.concatenate([cells, cells[uneven]]), Weighting(
        weights, None if counts.max() == 1 else counts, weights * counts
    )

"""The best threshold, chosen again in each bootstrap replicate."""

from functools import partial
from threading import Event

import numpy as np

from rocsweep.arrays import Array, Floats, Mask
from rocsweep.data.score_spec import ScoreSpec
from rocsweep.engines.memory import MemoryEngine
from rocsweep.inference.resampling.condensing import DrawnScores
from rocsweep.inference.resampling.draws import Draw
from rocsweep.inference.resampling.resampler import Resampler
from rocsweep.inference.resampling.reweighting import ReweightedColumn
from rocsweep.inference.resampling.spans import DrawnRows
from rocsweep.inference.settings import Settings
from rocsweep.metrics.criterion import Criterion
from rocsweep.sorting.blocks import TallyBlock
from rocsweep.sorting.spans import Spans
from rocsweep.summaries.cells import ConfusionCounts
from rocsweep.summaries.threshold_counts import cells_of_bins, entries_flagged


def replicate_choices(rows: MemoryEngine, criterion: Criterion, settings: Settings) -> Floats:
    """By replicate: the distinct scores of the sample that its choice flags, and its own tp, fp, fn and tn there.

    They are NaN where no threshold meets the limits.
    """
    spec, scores, stop = rows.plan.spec, rows.ordering().tally.scores, Event()
    resampler = Resampler.of(rows.dataset, settings)
    ordered = ReweightedColumn(rows, "classes", 0, frozenset({"tally"}), resampler.units, stop).sorted
    feels_size = any(one.definition.scales_with_n for one in criterion.metrics)
    assert ordered is not None

    def choose(draw: Draw) -> Floats:
        scale = resampler.scale(draw) if feels_size else np.ones(draw.lanes)
        drawn = DrawnScores(DrawnRows(ordered, draw, scale, stop), keep=True)
        blocks = drawn.condensed(partial(_could_win, criterion, spec)).sweep(partial(_best, criterion, spec, scores))
        found = np.full((6, draw.lanes, 1 + len(blocks)), np.nan)
        if scores[0] != spec.nobody:
            nobody = ConfusionCounts(*np.zeros((2, draw.lanes)), *drawn.totals[::-1])
            found[..., 0] = criterion.merits(nobody, np.array(spec.nobody), spec), nobody.tp, *nobody
        for number, (lanes, best) in enumerate(blocks, 1):
            found[:, lanes, number] = best
        merits, *chosen = found[:, np.arange(draw.lanes), criterion.first_best(found[0])]
        return np.where(np.isnan(merits), np.nan, chosen)

    return resampler.replicates(choose)


def _could_win(criterion: Criterion, spec: ScoreSpec, spans: Spans) -> Mask:
    tp, fp = np.array([spans.tp[:-1], spans.tp[1:]])[None, :, None], np.array([spans.fp[:-1], spans.fp[1:]])[None, None]
    ends = np.array([spans.top, spans.bottom])[:, None, None]
    corners = ConfusionCounts(tp, fp, spans.tp[-1] - tp, spans.fp[-1] - fp)
    return criterion.could_win(corners, ends, spans.positive + spans.negative > 0, spec)[0]


def _best(criterion: Criterion, spec: ScoreSpec, scores: Array, block: TallyBlock) -> tuple[slice, Floats]:
    """For each replicate in the block: the best merit, and what `replicate_choices` gives."""
    tally, sizes = block.tally, np.diff(block.tally.starts)
    if len(tally.scores) == 0:
        return block.segments, np.full((6, len(sizes)), np.nan)
    # A line for each replicate, with what lies in other blocks as its first and last bin.
    is_entry = np.arange(sizes.max()) < sizes[:, None]
    weights, thresholds = np.zeros((2, len(sizes), sizes.max() + 2)), np.zeros(is_entry.shape, tally.scores.dtype)
    weights[..., 0], weights[..., -1], thresholds[is_entry] = block.above, block.below, tally.scores
    weights[0, :, 1:-1][is_entry], weights[1, :, 1:-1][is_entry] = tally.negative, tally.positive
    cells = cells_of_bins(weights)[..., 1:]
    merits = np.where(is_entry, criterion.merits(ConfusionCounts(*cells), thresholds, spec), np.nan)
    best = np.arange(len(sizes)), criterion.first_best(merits)
    flagged = entries_flagged(scores, thresholds[best], spec.higher_is_positive)
    return block.segments, np.vstack([merits[best], flagged, cells[:, *best]])

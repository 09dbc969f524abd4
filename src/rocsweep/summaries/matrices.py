"""Ranking summaries of a matrix of scores."""

import numpy as np

from rocsweep import threads, tuning
from rocsweep.arrays import Array, Floats, Mask
from rocsweep.data.score_spec import ScoreSpec
from rocsweep.kernels.one_vs_one import sweep_rivals
from rocsweep.sorting.keyed import Parts, gather_ranges
from rocsweep.sorting.partition import flip_for
from rocsweep.sorting.tally import Tally
from rocsweep.summaries.gather import summarize_tally
from rocsweep.summaries.needs import Needs
from rocsweep.summaries.summary import Summary


def _numeric(scores: Array) -> Array:
    return scores.view(np.uint8) if scores.dtype == bool else scores


def summarize_lines(scores: Array, positive: Mask, weights: Floats | None, spec: ScoreSpec, needs: Needs) -> Summary:
    """One segment for each line of a matrix with no NaN. `weights` has one value for each place in a line.

    Lines are groups that lie together already, so unlike `summarize_groups` this moves no rows.
    """
    length = scores.shape[1]
    sizes = np.int8(1) if weights is None else weights

    def visit(lines: slice) -> Summary:
        values, signed = (
            _numeric(scores[lines].ravel()),
            np.where(positive[lines], sizes, -sizes).ravel(),
        )
        run = Parts(values, signed, np.arange(0, len(values) + 1, length))
        return summarize_tally(Tally.collapse(*run.sorted(flip_for(spec.higher_is_positive))), spec, needs)

    runs = threads.slices(len(scores), max(tuning.RANGE_ROWS // length, 1))
    return Summary.concatenate(threads.run(visit, runs, rows=scores.size))


def pairs_won(scores: Array, codes: Array, own: int, classes: int) -> Floats:
    """For each class, the pairs in which a row of class `own` scores above one of its rows. Ties count half."""
    flip, above = flip_for(True), 0
    ranges = gather_ranges(_numeric(scores), lambda block: codes[block], flip)
    twice = np.zeros(classes, np.int64 if len(scores) < 1 << 31 else np.float64)
    for i in range(len(ranges.starts) - 1):
        ordered = ranges.span(i, i + 1).sorted(flip)
        above = sweep_rivals(ordered.scores, ordered.payload, own, above, twice)
    return twice.astype(np.float64) / 2

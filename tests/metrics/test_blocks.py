"""A tally cut into blocks."""

import pickle

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from rocsweep.data.score_spec import ScoreSpec
from rocsweep.sorting.blocks import BlockedTally
from rocsweep.sorting.tally import Tally
from rocsweep.summaries.gather import summarize_tally
from tests.support.catalogue import EVERY_METRIC, assert_same_values
from tests.support.paths import tuned


@given(st.lists(st.integers(0, 12), min_size=1, max_size=8), st.integers(1, 9))
def test_blocks_cover_the_tally_and_know_the_weight_around_them(sizes, block_size):
    positive, negative = np.random.default_rng(0).integers(1, 9, (2, sum(sizes))).astype(float)
    whole = Tally(np.arange(sum(sizes)), positive, negative, np.cumsum([0, *sizes]))
    weights = np.array([negative, positive])
    with tuned(RANGE_ROWS=block_size):
        curve = BlockedTally(whole)
        blocks = curve.sweep(lambda block: block)
    for block in blocks:
        assert len(block.tally.scores) <= 2 * block_size
        for i in np.flatnonzero(np.diff(block.tally.starts)):
            own = block.tally.scores[block.tally.starts[i] : block.tally.starts[i + 1]]
            start, end = whole.starts[block.first + i : block.first + i + 2]
            assert block.above[:, i].tolist() == weights[:, start : own[0]].sum(axis=1).tolist()
            assert block.below[:, i].tolist() == weights[:, own[-1] + 1 : end].sum(axis=1).tolist()
            assert block.totals[:, i].tolist() == weights[:, start:end].sum(axis=1).tolist()
    assert curve.reduce(lambda block: np.array(block.tally.totals[::-1])).tolist() == curve.totals.tolist()
    joined = curve.collect(lambda block: block.tally)
    assert (joined.scores.tolist(), joined.starts.tolist()) == (whole.scores.tolist(), whole.starts.tolist())


class _Shipped(BlockedTally):
    """Sends each task, block and result through a pickle, as a cluster does."""

    def sweep(self, task):
        assert len(pickle.dumps(task)) < 2000
        return super().sweep(lambda block: _copy(_copy(task)(_copy(block))))


def _copy(value):
    return pickle.loads(pickle.dumps(value))


@given(st.lists(st.integers(0, 12), min_size=1, max_size=5), st.integers(1, 9))
def test_segments_in_shipped_blocks_have_the_values_that_they_have_alone(sizes, block_size):
    rng, spec = np.random.default_rng(sizes), ScoreSpec("probability")
    parts = []
    for size in sizes:
        positive, negative = rng.integers(0, 3, (2, size)).astype(float)
        scores = np.sort(rng.choice(17, size, replace=False))[::-1] / 16
        parts.append(Tally.single(scores, positive, negative + (positive == 0)))

    def measured(metric, tally, kind):
        summary = summarize_tally(tally, spec, metric.needs)
        vars(summary)["curve"] = kind(tally)
        with np.errstate(all="ignore"):
            return metric.definition.formula(summary, **dict(metric.parameters))

    for metric in (metric for metric in EVERY_METRIC if "tally" in metric.needs):
        alone = [measured(metric, part, BlockedTally)[0] for part in parts]
        with tuned(RANGE_ROWS=block_size):
            assert_same_values({metric: measured(metric, Tally.stack(parts), _Shipped)}, {metric: alone})

"""A tally cut into blocks."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from rocsweep.sorting.blocks import BlockedTally
from rocsweep.sorting.tally import Tally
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

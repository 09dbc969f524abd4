"""Looking rows up among a rare class gives the areas that a sort gives."""

import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import rocsweep as rs
from rocsweep.data.rows import read_rows
from rocsweep.sorting.rare_class import rank_rare_class
from tests.naive import ranking as naive
from tests.support import strategies
from tests.support.checks import assert_close, quietly
from tests.support.paths import tuned

ROWS = 300_000
RNG = np.random.default_rng(0)
RARE = RNG.random(ROWS) < 0.004
NORMAL = RNG.normal(size=ROWS) + RARE
SCORES = {
    "two signs": NORMAL,
    "float32": NORMAL.astype(np.float32),
    "tiny probabilities": np.exp(20 * NORMAL - 200),
    "half of them zero": NORMAL.clip(0),
    "rounded": NORMAL.round(2),
    "with infinities": np.where(abs(NORMAL) > 2.5, NORMAL * np.inf, NORMAL),
    "all of uint64": RNG.integers(0, 2**64, ROWS, np.uint64),
}


@given(strategies.samples((*strategies.FLOATS, *strategies.INTEGERS), weighted=False), st.booleans())
def test_areas_are_the_naive_ones(sample, higher):
    y, s, _ = sample
    data = naive.rows(y, s if higher else np.array([-value for value in s.tolist()], object), None)
    with tuned(ONE_RANGE_ROWS=0, BLOCK_ROWS=5, INDEXED_RATIO=1):
        for name in ("roc_auc", "average_precision"):
            found = quietly(rs.evaluate, y, s, name, higher_is_positive=higher, score_type="score")[name]
            assert_close(found.value, getattr(naive, name)(data))


@pytest.mark.parametrize("scores", SCORES.values(), ids=SCORES)
def test_large_inputs_are_indexed_and_agree_with_the_sort(scores):
    def areas():
        return [area(y, scores) for area in (rs.roc_auc_score, rs.average_precision_score) for y in (RARE, ~RARE)]

    assert all(rank_rare_class(read_rows(y, scores), -1, False) for y in (RARE, ~RARE))
    with tuned(MAX_INDEXED_ROWS=0):
        sorted_areas = areas()
    assert_close(areas(), sorted_areas)


def test_crowded_scores_are_left_to_the_sort():
    scores = np.where(NORMAL > 3, 1e9, 1 + 1e-12 * NORMAL)
    assert rank_rare_class(read_rows(RARE, scores), -1, False) is None


@pytest.mark.parametrize("row", [RARE.argmax(), ROWS - 1])
def test_bad_rows_are_still_refused(row):
    with pytest.raises(ValueError, match="missing"):
        rs.roc_auc_score(RARE, np.where(np.arange(ROWS) == row, np.nan, NORMAL))
    with pytest.raises(ValueError, match=r"0, 1, 2"):
        rs.roc_auc_score(np.where(np.arange(ROWS) == row, 2, RARE), NORMAL)


def test_the_scores_are_not_copied():
    y, scores = np.tile(RARE & (np.arange(ROWS) % 4 == 0), 10), RNG.normal(size=10 * ROWS)
    rs.roc_auc_score(y, scores)
    tracemalloc.start()
    rs.roc_auc_score(y, scores)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < scores.nbytes / 10

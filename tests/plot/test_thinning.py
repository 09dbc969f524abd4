"""A thinned curve is made of exact points, and leaves out only what cannot be seen."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

from rocsweep.data.rows import read_rows
from rocsweep.plot.crossings import crossings
from rocsweep.plot.thinning import STEP, thinned_curve

ROW = st.tuples(st.booleans(), st.sampled_from([-np.inf, -1.0, 0.0, 0.25, 0.5, 3.0, np.inf]), st.integers(1, 5))


@given(st.lists(ROW, min_size=1, max_size=30), st.booleans(), st.booleans())
def test_a_short_curve_keeps_every_threshold(path, rows, higher, weighted):
    y, s, w = map(np.array, zip(*rows, strict=True))
    w = w if weighted else np.ones(len(y))
    curve = thinned_curve(read_rows(y, s, sample_weight=w if weighted else None), higher)
    assert curve.scores.tolist() == sorted(set(s.tolist()), reverse=higher)
    flags = [np.zeros(len(y), bool), *(s >= t if higher else s <= t for t in curve.scores)]
    expected = [[w[y & f].sum(), w[~y & f].sum(), w[y & ~f].sum(), w[~y & ~f].sum()] for f in flags]
    assert np.transpose(curve.cells).tolist() == expected


@pytest.mark.parametrize("rate", [0.3, 0.001])
def test_a_long_curve_loses_nothing_visible(rate):
    rng = np.random.default_rng(0)
    y = rng.random(400_000) < rate
    s = rng.normal(size=len(y)) + 2 * y
    s[np.abs(s - 1) < 0.2] = 1.0  # a large tie, whose corners must stay
    curve = thinned_curve(read_rows(y, s), True)
    _, fp, _, tp, scores = metrics.confusion_matrix_at_thresholds(y, s)
    assert len(curve.scores) < 12_000
    nearest = (-curve.scores).searchsorted(-scores, "right")  # the kept threshold on the strict side of each
    kept = curve.cells.map(lambda counts: counts[nearest])
    exact = np.isin(scores, curve.scores)
    assert (kept.tp[exact] == tp[exact]).all()
    assert (kept.fp[exact] == fp[exact]).all()
    assert np.abs(kept.tp - tp).max() <= STEP * tp[-1]
    assert np.abs(kept.fp - fp).max() <= STEP * fp[-1]
    assert np.abs(kept.tp / kept.flagged - tp / (tp + fp)).max() < 0.005


def test_crossings_are_where_the_lead_changes():
    early = np.array([0, 0, 1.0]), np.array([0, 0.5, 1.0])
    late = np.array([0, 0.5, 1.0]), np.array([0, 1.0, 1.0])
    np.testing.assert_allclose(crossings(early, late), [[1 / 3], [2 / 3]])
    upright = np.array([0, 0.2, 0.2, 1.0]), np.array([0, 0, 1.0, 1.0])
    np.testing.assert_allclose(crossings(early, upright), [[0.2], [0.6]])


def test_curves_that_only_touch_or_jitter_do_not_cross():
    x = np.linspace(0, 1, 1001)
    assert len(crossings((x, x), (x, x))[0]) == 0
    assert len(crossings((x, x), (x, x + 0.002 * np.sin(100 * np.pi * x)))[0]) == 0
    assert len(crossings((x, x), (x, x + 0.1 * np.abs(np.sin(2 * np.pi * x))))[0]) == 0

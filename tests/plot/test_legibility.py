"""Pictures that hold the right numbers can still give the wrong idea."""

import numpy as np
import pytest
from scipy.special import ndtr, ndtri

import rocsweep as rs


@pytest.mark.parametrize("scale", [np.arange(101), np.float32(np.arange(101) / 100), np.arange(300, 851)])
def test_evenly_spread_rounded_scores_give_a_level_histogram(scale):
    scores = np.repeat(scale, 200)
    ax = rs.plot.risk_distributions(np.arange(len(scores)) % 2, scores)
    heights = ax.patches[0].get_data().values
    assert heights[:-1] == pytest.approx(heights[0])
    assert heights.sum() == pytest.approx(1)


def test_a_tie_on_the_det_plot_follows_the_roc_curve():
    ax = rs.plot.det([1, 1, 1, 0, 1, 0, 0, 0], [5, 5, 5, 5, 2, 2, 2, 2])
    x, y = ndtri(np.clip(ax.lines[0].get_data(), 1e-12, 1 - 1e-12))
    across = np.array([0.01, 0.1, 0.5, 0.9])
    drawn = ndtr(np.interp(ndtri(across), x, y))
    assert drawn == pytest.approx(np.interp(across, [0, 0.25, 1], [1, 0.25, 0]), abs=0.005)


def test_a_few_errors_are_not_shown_as_none():
    ax = rs.plot.confusion([0, 0, 1], [0, 1, 1], counts=[99_990, 10, 5])
    assert [text.get_text() for text in ax.texts[:2]] == ["99,990\n99.99%", "10\n0.01%"]


def test_a_counted_matrix_refuses_options_that_it_would_ignore():
    with pytest.raises(TypeError, match="threshold cannot change"):
        rs.plot.confusion(rs.evaluate([0, 1], [0.2, 0.7]).confusion, threshold=0.9)


def test_no_two_threshold_curves_look_alike():
    y, scores = [0, 1, 0, 1], [0.1, 0.4, 0.6, 0.9]
    metrics = ["sensitivity", "specificity", "precision", "npv", "f1", "accuracy", "fpr", "fnr"]
    lines = rs.plot.thresholds(y, scores, metrics, operating_point=False).lines
    assert len({(line.get_color(), line.get_linestyle()) for line in lines}) == len(metrics)
    with pytest.raises(ValueError, match="one metric at a time"):
        rs.plot.thresholds(y, dict.fromkeys("abcde", scores))

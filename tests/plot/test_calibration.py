"""The smooth curve and the histogram of the calibration plot."""

import numpy as np
import pytest
from matplotlib.patches import StepPatch
from scipy.special import expit

import rocsweep as rs
from rocsweep import plot
from tests.metrics.test_smooth_calibration import miscalibrated
from tests.support.checks import assert_close

Y, P = miscalibrated(500)


def lines(ax):
    return {line.get_label().split()[0]: line for line in ax.lines}


def test_the_curve_its_band_and_the_histogram():
    ax = plot.calibration(Y, P, knots=3, confidence_level=0.9, n_resamples=20, simultaneous=True)
    band = rs.curve_band(Y, P, "calibration", smooth=True, knots=3, confidence_level=0.9, simultaneous=True)
    assert_close(lines(ax)["ICI"].get_data(), [band.x, band.y])
    assert_close(np.unique(ax.collections[-1].get_paths()[0].vertices[:, 1]), np.union1d(band.low, band.high))
    (heights, edges, _), *others = (patch.get_data() for patch in ax.patches if isinstance(patch, StepPatch))
    assert_close(heights / heights.sum(), np.histogram(P, edges)[0] / len(P))
    assert (others, min(ax.get_yticks())) == ([], 0)


@pytest.mark.parametrize(("p", "smooth"), [(P, False), (np.where(P > 0.5, 0.7, 0.2), True)])
def test_without_a_curve_the_points_are_joined(p, smooth):
    drawn = lines(plot.calibration(Y, p, smooth=smooth))
    assert ("ICI" in drawn, drawn["Brier"].get_linestyle()) == (False, "-")


@pytest.mark.parametrize(("level", "scatter", "scale"), [(-5.5, 0.3, "linear"), (-9, 1.2, "symlog")])
def test_risks_under_one_percent_fill_the_axes(level, scatter, scale):
    rng = np.random.default_rng(0)
    p = np.minimum(expit(rng.normal(level, scatter, 300_000)), 0.0099)
    ax = plot.calibration(rng.random(len(p)) < p, p)
    across = (ax.transData - ax.transAxes).transform(lines(ax)["Brier"].get_xydata())[:, 0]
    assert (ax.get_xscale(), len(across)) == (scale, 10)
    assert p.max() < ax.get_xlim()[1] < 0.02
    assert np.ptp(across) > 0.3


def test_a_second_model_on_the_same_axes_leaves_the_first_in_sight():
    ax = plot.calibration(Y, P)
    assert plot.calibration(0 * Y, P / 100, ax=ax).get_xlim()[1] > 1

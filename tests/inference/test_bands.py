"""Confidence bands for curves."""

import numpy as np
import pytest
from scipy import stats

import rocsweep as rs
from tests.support.checks import assert_close
from tests.support.strategies import simulated

CURVES = ["roc", "pr", "calibration"]


@pytest.mark.parametrize("rows", [200, 20_000])
def test_the_centres_are_the_curves(rows):
    y, s = simulated(rows)
    grid = np.array([0.0513, 0.3071, 0.9017])
    fpr, tpr, _ = rs.roc_curve(y, s)
    assert_close(rs.curve_band(y, s, grid=grid, n_resamples=2).y, np.interp(grid, fpr, tpr))
    precision, recall, _ = rs.precision_recall_curve(y, s)
    assert_close(rs.curve_band(y, s, "pr", grid=grid, n_resamples=2).y, [precision[recall >= r][-1] for r in grid])
    for strategy in ("uniform", "quantile"):
        band = rs.curve_band(y, s, "calibration", bins=7, strategy=strategy, n_resamples=2)
        assert_close([band.y, band.x], rs.calibration_curve(y, s, n_bins=7, strategy=strategy))


@pytest.mark.parametrize("curve", CURVES)
def test_a_simultaneous_band_holds_the_pointwise_one(curve):
    narrow, wide = (rs.curve_band(*simulated(500), curve, simultaneous=flag, rng=0) for flag in (False, True))
    assert (
        np.diff([0 * wide.y, wide.low, narrow.low, wide.y, narrow.high, wide.high, 0 * wide.y + 1], axis=0) >= 0
    ).all()
    assert np.median((wide.high - wide.low) / (narrow.high - narrow.low + 1e-12)) > 1.2


@pytest.mark.parametrize("extra", [None, "sample_weight", "counts", "cluster"])
def test_a_point_of_the_band_is_the_interval_of_that_operating_point(extra):
    y, s = simulated(5000)
    values = np.argsort(np.argsort(s)) // 4 if extra == "cluster" else np.arange(5000) % 4
    options = {"rng": 0} | ({extra: values} if extra else {})
    band = rs.curve_band(y, s, grid=[0.2], **options)
    point = rs.bootstrap(y, s, rs.metric("sensitivity_at_specificity", specificity=0.8, interpolate=True), **options)
    assert band.high[0] - band.low[0] == pytest.approx(2 * 1.96 * point.std_error, rel=0.08)


def test_the_simultaneous_band_holds_the_true_roc_curve():
    held = []
    for seed in range(150):
        band = rs.curve_band(*simulated(150, seed), simultaneous=True, n_resamples=200, rng=seed)
        truth = stats.norm.cdf(1 + stats.norm.ppf(band.x))
        held.append(((band.low <= truth) & (truth <= band.high)).all())
    assert np.mean(held) > 0.92


@pytest.mark.parametrize("weight", [1 / 9, 0.1, 1 / 3, 0.7])
@pytest.mark.parametrize("curve", ["roc", "pr"])
def test_equal_weights_do_not_move_a_point_off_its_step(curve, weight):
    y, s, options = np.arange(40) % 2, np.arange(40), {"grid": np.arange(1, 21) / 20, "n_resamples": 2}
    plain, weighted = (rs.curve_band(y, s, curve, sample_weight=w, **options) for w in (None, np.full(40, weight)))
    assert_close(weighted.y, plain.y)


def test_the_precision_at_full_recall_may_be_any_lower():
    band = rs.curve_band(*simulated(200), "pr", grid=[0.5, 1], rng=0)
    assert band.low[0] > 0.3 > band.low[1] == 0


def test_a_bin_that_one_heavy_row_rules_is_not_sure():
    y, s, weights = np.tile([1, 0], 100), np.repeat([0.2, 0.8], 100), np.ones(200)
    weights[0] = 1000
    band = rs.curve_band(y, s, "calibration", sample_weight=weights, rng=0)
    assert band.low[0] < 0.2 < band.low[1]


def test_a_bin_may_lack_negatives_because_they_were_sampled_thinly():
    y, s = np.repeat([0, 1, 1], [200, 20, 30]), np.repeat([0.01, 0.01, 0.8], [200, 20, 30])
    band = rs.curve_band(y, s, "calibration", sample_weight=np.where(y, 1, 10), rng=0)
    assert band.low[1] < 0.7 < band.y[1] == 1


def test_one_class_has_no_roc_curve():
    with pytest.warns(rs.UndefinedMetricWarning, match="no negatives"):
        assert np.isnan(rs.curve_band([1, 1], [0.2, 0.4]).low).all()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"curve": "det"}, "curve must be one of"),
        ({"grid": [5]}, "rates from 0 to 1"),
        ({"curve": "calibration"}, "needs probabilities"),
        ({"cluster": [1, 1]}, "two clusters"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(ValueError, match=message):
        rs.curve_band([0, 1], [-1.0, 2.0], **options)

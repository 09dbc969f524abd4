"""The laws of `test_laws.py`, for curves, threshold tables and bands."""

from functools import partial

import numpy as np
import pytest

import rocsweep as rs
from tests.support.catalogue import of_kind
from tests.support.checks import quietly
from tests.support.strategies import simulated

Y, P = simulated(150, separation=1.5)
P = (P * 64).round().clip(1, 63) / 64  # with ties, and so that 1 - P is exact
W = np.random.default_rng(0).integers(0, 4, len(Y))
MIRROR = {"pos_label": 0, "higher_is_positive": False}


def table(y, p, **options):
    metrics = of_kind("threshold")
    found = quietly(rs.threshold_table, y, p, metrics, **options)
    return [found.thresholds if found.higher_is_positive else 1 - found.thresholds, *(found[m] for m in metrics)]


def best(y, p, **options):
    found = rs.best_threshold(y, p, **options).threshold
    return [found if options.get("higher_is_positive", True) else 1 - found]


def band(curve, y, p, ends=False, **options):
    found = rs.curve_band(y, p, curve, n_resamples=4000 if ends else 2, rng=0, **options)
    return [found.low, found.high] if ends else [found.x, found.y]


BANDS = {
    "roc band": partial(band, "roc", grid=[0.1, 0.3, 0.6]),
    "pr band": partial(band, "pr", grid=[0.2, 0.5, 0.8]),
    "calibration band": partial(band, "calibration", bins=5),
    "quantile band": partial(band, "calibration", bins=7, strategy="quantile"),
}
WITH_COUNTS = {"threshold_table": table, "best_threshold": best, **BANDS}
CURVES = {
    "roc_curve": partial(rs.roc_curve, drop_intermediate=False),
    "precision_recall_curve": rs.precision_recall_curve,
    "det_curve": rs.det_curve,
    **WITH_COUNTS,
}


def each(functions, **failing):
    marks = {name.replace("_", " "): pytest.mark.xfail(strict=True, reason=why) for name, why in failing.items()}
    cases = [pytest.param(function, id=name, marks=marks.get(name, ())) for name, function in functions.items()]
    return pytest.mark.parametrize("curve", cases)


def assert_same(found, expected, tolerance=1e-12):
    for actual, wanted in zip(found, expected, strict=True):
        np.testing.assert_allclose(actual, wanted, rtol=tolerance, atol=tolerance)


@each(CURVES)
def test_row_order_does_not_matter(path, curve):
    assert_same(curve(Y[::-1], P[::-1], sample_weight=W[::-1]), curve(Y, P, sample_weight=W))


@each(CURVES)
def test_weights_of_one_change_nothing(curve):
    assert_same(curve(Y, P, sample_weight=np.ones(len(Y))), curve(Y, P))


@each(CURVES)
def test_whole_weights_are_repetition(curve):
    assert_same(curve(Y, P, sample_weight=W), curve(Y.repeat(W), P.repeat(W)))


@each(WITH_COUNTS)
def test_counts_are_repetition(curve):
    assert_same(curve(Y, P, counts=W), curve(Y.repeat(W), P.repeat(W)))


@each(WITH_COUNTS)
def test_scores_of_the_other_class_give_the_same_curve(curve):
    assert_same(curve(1 - Y, 1 - P, **MIRROR), curve(Y, P))


@each(BANDS)
def test_counts_give_the_band_of_the_repeated_rows(curve):
    assert_same(curve(Y, P, ends=True, counts=W), curve(Y.repeat(W), P.repeat(W), ends=True), 0.02)


def test_counts_of_one_leave_quantile_bins_as_they_are():
    rows = [0, 0, 1, 0, 1, 1, 1], np.arange(1, 8) / 10
    curve = partial(band, "calibration", *rows, bins=5, strategy="quantile")
    assert_same(curve(counts=np.ones(7, int)), curve())

"""Weights change no rule: not a floor, not a bin, and not the time that a tie takes."""

import math

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from scipy.special import digamma

import rocsweep as rs
from rocsweep.data.score_spec import ScoreSpec
from rocsweep.metrics.calibration_bins import bins_of_entries, uniform_edges
from rocsweep.sorting.tally import Tally
from tests.support.catalogue import assert_same_values, of_kind, values
from tests.support.checks import assert_close, quietly
from tests.support.strategies import Sample, samples, simulated

AT_FLOORS = [
    rs.metric(name, **{name.rpartition("_")[2]: floor})
    for name in (
        "sensitivity_at_specificity",
        "specificity_at_sensitivity",
        "precision_at_recall",
        "recall_at_precision",
    )
    for floor in (0, 0.2, 0.25, 0.5, 0.6, 0.75, 0.8, 1)
]
QUANTILES = [rs.metric("ece", bins=bins, strategy="quantile") for bins in (2, 3, 5)]
UNITS = [1 / 9, 0.1, 1 / 3, 0.7, 3.0, 1e-5]


@given(samples(probabilities=True, whole=True), st.sampled_from(UNITS))
@example(Sample(np.array([1, 1, 1, 1, 0, 0, 0, 0, 1]), np.arange(9, 0, -1) / 10, None), 1 / 9)
def test_rounded_weights_meet_the_floors_and_edges_that_whole_ones_meet(path, sample, unit):
    y, s, w = sample
    metrics, scaled = AT_FLOORS + QUANTILES, unit * (np.ones(len(y)) if w is None else w)
    assert_same_values(values(y, s, metrics, sample_weight=scaled), values(y, s, metrics, sample_weight=w))


@pytest.mark.parametrize("unit", UNITS)
def test_long_sums_of_rounded_weights_meet_them_too(unit):
    y = np.tile([1, 0, 1, 1, 0], 40_000)
    s, metrics = np.linspace(1, 0, len(y)), AT_FLOORS + QUANTILES
    assert_same_values(values(y, s, metrics, sample_weight=np.full(len(y), unit)), values(y, s, metrics))


@pytest.mark.parametrize("curve", ["roc", "pr"])
@pytest.mark.parametrize("unit", UNITS)
def test_a_band_is_read_off_at_the_same_points_whatever_the_unit(curve, unit):
    y, s = np.tile([1, 1, 0, 0, 0, 1, 0, 1, 1, 0], 4), np.arange(40.0)
    plain, weighted = (rs.curve_band(y, s, curve, sample_weight=w, rng=0) for w in (None, np.full(40, unit)))
    assert_close(weighted.y, plain.y)


def test_a_floor_is_not_met_by_coming_close(path):
    y, s = [1, 0, 1], [3, 2, 1]
    for floor, light in [(1, 1e-30), (1 - 1e-12, 1.01e-12), (0.5, 1 + 1e-11)]:
        metric = rs.metric("specificity_at_sensitivity", sensitivity=floor)
        assert values(y, s, [metric], sample_weight=[1, 1, light]) == {metric: 0}


@pytest.mark.parametrize("unit", [1e-101, 2e98])
def test_extreme_weights_are_as_good_as_ones(path, unit):
    y, p = simulated(40)
    names = (
        "partial_auc",
        "pr_auc_trapezoid",
        "ks",
        "eer",
        "lift",
        "ece",
        "calibration_slope",
        "calibration_intercept",
    )
    metrics = [m for m in of_kind("ranking", "top of the list", "probability") if m.name in names]
    metrics += of_kind("operating point")
    assert_same_values(values(y, p, metrics, sample_weight=np.full(40, unit)), values(y, p, metrics))


@pytest.mark.parametrize("strategy", ["uniform", "quantile"])
def test_a_calibration_band_has_the_bins_of_the_curve_whatever_the_unit(strategy):
    y, s, repeats = np.array([0, 0, 1, 0, 1, 1, 1]), np.arange(1, 8) / 10, np.array([2, 1, 1, 3, 1, 2, 2])
    for rows, options in [
        (1, {}),
        (1, {"counts": np.ones(7, int)}),
        *((1, {"sample_weight": np.full(7, unit)}) for unit in (1.0, *UNITS)),
        (repeats, {"counts": repeats}),
    ]:
        band = quietly(rs.curve_band, y, s, "calibration", bins=5, strategy=strategy, rng=0, **options)
        assert_close(
            [band.y, band.x], rs.calibration_curve(y.repeat(rows), s.repeat(rows), n_bins=5, strategy=strategy)
        )


@pytest.mark.parametrize("count", [1, 3, 10, 49, 1000])
def test_uniform_bins_are_those_between_their_edges(path, count):
    edges = [0, *uniform_edges(count), 1]
    risks = np.unique(np.clip([np.nextafter(edges, -1), edges, np.nextafter(edges, 2)], 0, 1))[::-1].copy()
    tally = Tally.single(risks, np.ones(len(risks)), np.ones(len(risks)))
    for bins in (count, edges):
        found = bins_of_entries(tally, ScoreSpec("probability"), bins, "uniform")
        assert found.tolist() == np.linspace(0, 1, count + 1)[1:-1].searchsorted(risks).tolist()


@given(samples(probabilities=True, weighted=False), st.integers(1, 30))
def test_quantile_bins_are_those_between_numpys_percentiles(path, sample, count):
    risks, repeats = (one[::-1].copy() for one in np.unique(np.append(sample.s, 0.123), return_counts=True))
    tally = Tally.single(risks, repeats / 10, np.zeros(len(risks)))
    edges = np.percentile(risks.repeat(repeats), np.linspace(0, 1, count + 1)[1:-1] * 100)
    found = bins_of_entries(tally, ScoreSpec("probability"), count, "quantile")
    assert found.tolist() == (risks[:, None] > edges).sum(axis=1).tolist()


@pytest.mark.parametrize("above", [0, 7, 10**5])
@pytest.mark.parametrize("positives", [0.01, 1, 2.5, 40, 900, 30_000, 10**7])
@pytest.mark.parametrize("negatives", [3000, 3073, 5000.5, 10**6])
def test_reciprocal_rank_of_a_long_tie_is_the_sum_over_its_ranks(above, positives, negatives):
    left = np.arange(negatives, 0, -1, np.longdouble)
    none_yet = np.exp(np.cumsum(np.append(0, -np.log1p(positives / left))))
    chances = none_yet * np.append(positives / (positives + left), 1)
    exact = math.fsum(chances / (above + 1 + negatives - np.append(left, 0)))
    report = rs.evaluate([0, 1, 0], [3, 2, 2], "reciprocal_rank", sample_weight=[above, positives, negatives])
    assert report["reciprocal_rank"].value == pytest.approx(exact, rel=1e-12, abs=0)


@pytest.mark.parametrize("size", [1e12, 1e18, 1e99])
def test_reciprocal_rank_of_a_tie_too_long_to_walk(size):
    def value(positives):
        report = rs.evaluate([1, 0], [0.5, 0.5], "reciprocal_rank", sample_weight=[positives, size - positives])
        return report["reciprocal_rank"].value

    assert value(1) == pytest.approx((digamma(size + 1) - digamma(1)) / size, rel=1e-12, abs=0)
    if size > 1e12:  # the rank is geometric
        assert value(size / 1000) == pytest.approx(math.log(1000) / 999, rel=1e-12, abs=0)

"""The smooth calibration errors, and the logistic fit behind them."""

import math

import numpy as np
import pytest
from scipy.special import expit, logit

import rocsweep as rs
from rocsweep.kernels import exponentials
from rocsweep.kernels.jit import kernel
from tests.naive import catalogue as naive
from tests.naive.ranking import rows
from tests.support import reference
from tests.support.catalogue import assert_same_values, values
from tests.support.checks import assert_close

NAMES = ("ici", "e50", "e90", "emax")


def errors(knots=4):
    return [rs.metric(name, knots=knots) for name in NAMES]


def miscalibrated(size, seed=0, level=-0.5):
    rng = np.random.default_rng(seed)
    logits = rng.normal(level, 1.5, size)
    return rng.random(size) < expit(0.7 * logits + 0.4 * np.sin(logits)), expit(logits)


def assert_naive(y, p, knots, w=None):
    exact = {metric: naive.value(metric.name, rows(y, p, w), knots=knots) for metric in errors(knots)}
    assert_same_values(values(y, p, errors(knots), sample_weight=w), exact)
    return exact[errors(knots)[0]]


@reference.for_each_expected("smooth_calibration")
def test_reference_values(path, case):
    metrics = errors(**case["args"])
    report = rs.evaluate(*reference.columns(case), metrics, pos_label=case["positive"])
    assert {metric.name: report[metric].value for metric in metrics} == reference.expected(case)


@pytest.mark.parametrize("knots", [3, 4, 5])
def test_ties_weights_and_certain_risks(path, knots):
    y, p = miscalibrated(300)
    weights = np.random.default_rng(0).lognormal(size=300)
    assert assert_naive(y, np.clip(1.2 * p - 0.1, 0, 1).round(2), knots, weights) > 0


@pytest.mark.parametrize("knots", [3, 4, 5])
def test_it_is_undefined_exactly_where_some_spline_separates_the_classes(knots):
    found = [assert_naive(*miscalibrated(40, seed, level=-2.5), knots) for seed in range(40)]
    assert 0 < found.count(None) < len(found)


def test_a_long_fit_does_not_depend_on_its_rough_start(monkeypatch):
    y, p = miscalibrated(100_000)
    p[:5000], metrics = p[:5000].round(), [*errors(), rs.metric("calibration_slope")]
    found = values(y, p, metrics)
    monkeypatch.setattr("rocsweep.metrics.recalibration._ROUGH_FROM", math.inf)
    assert_close(list(found.values()), list(values(y, p, metrics).values()))


def test_a_known_distortion_is_recovered_when_every_risk_is_tiny():
    p = np.geomspace(1e-9, 1e-5, 101)
    true = expit(1.1 * logit(p) + 2)
    found = values(np.repeat([1, 0], 101), np.tile(p, 2), errors(), sample_weight=np.append(true, 1 - true))
    gaps = np.sort(np.abs(true - p))
    assert list(found.values()) == pytest.approx([gaps.mean(), gaps[50], gaps[90], gaps[100]], rel=1e-9, abs=0)


@pytest.mark.parametrize(
    ("y", "p", "reason"),
    [
        ([0, 1] * 6, np.repeat([0.2, 0.4, 0.6], 4), "too few distinct risks"),
        ([0, 1] * 6, np.repeat([0.0, 1.0], 6), "too few distinct risks"),
        ([0, 1] * 50, np.append(np.linspace(0.1, 0.4, 20), [0.5] * 80), "too many tied ones"),
        ([0] * 6 + [1] * 6, np.linspace(0.1, 0.9, 12), "separates the classes"),
        ([0] * 70 + [0, 1] * 15, np.linspace(0.1, 0.9, 100), "separates the classes"),
        ([0, 1] * 15 + [1] * 70, np.linspace(0.1, 0.9, 100), "separates the classes"),
        ([0] * 12, np.linspace(0.1, 0.9, 12), "no positives"),
    ],
)
def test_a_fit_that_cannot_be_made_says_why(y, p, reason):
    with pytest.warns(rs.UndefinedMetricWarning, match=f"ici, e50, e90, emax because.*{reason}"):
        report = rs.evaluate(y, p, NAMES, score_type="probability", confidence_level=0.95, n_resamples=20)
    assert np.isnan([[report[name].value, report[name].low, report[name].high] for name in NAMES]).all()


@pytest.mark.parametrize("knots", [2, 6, 4.5])
def test_other_numbers_of_knots_are_refused(knots):
    with pytest.raises((ValueError, TypeError), match="knots must be"):
        rs.metric("ici", knots=knots)


def test_the_polynomials_match_the_standard_functions():
    exp, log1p = kernel(exponentials.exp_of_negative), kernel(exponentials.log1p_to_one)
    for x in np.geomspace(1e-20, 708, 5000):
        assert abs(exp(-x) - math.exp(-x)) <= 2 * math.ulp(math.exp(-x))
        assert log1p(math.exp(-x)) == pytest.approx(math.log1p(math.exp(-x)), rel=1e-12, abs=0)
    assert (exp(0.0), exp(-709.0), exp(-math.inf)) == (1, 0, 0)
    assert math.isnan(exp(math.nan))

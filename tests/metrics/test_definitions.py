"""Every metric against its naive reference."""

import math

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from scipy.special import digamma, expit
from sklearn.calibration import calibration_curve

import rocsweep as rs
from tests.naive import catalogue as naive
from tests.naive.ranking import rows
from tests.support import reference
from tests.support.catalogue import EVERY_METRIC, assert_same_values, is_fitted, of_kind, values
from tests.support.checks import assert_close
from tests.support.strategies import EVERY_DTYPE, Sample, samples, simulated

FITTED = [metric for metric in EVERY_METRIC if is_fitted(metric)]
# The references for these count whole rows, or meet a floor exactly where rounded weights cannot.
OF_WHOLE_ROWS = [
    *of_kind("operating point"),
    *(m for m in EVERY_METRIC if m.name in ("ndcg", "reciprocal_rank") or "quantile" in str(m)),
]


def _check(sample, metrics, threshold=0.5, **options):
    data = rows(*sample)
    exact = {metric: naive.value(metric.name, data, threshold, **dict(metric.parameters)) for metric in metrics}
    assert_same_values(values(*sample[:2], metrics, sample_weight=sample.w, threshold=threshold, **options), exact)


@given(samples(probabilities=True, whole=True, max_size=14), st.sampled_from([0, 0.3, 0.5, 1]))
def test_with_whole_weights(path, sample, threshold):
    _check(sample, [metric for metric in EVERY_METRIC if metric not in FITTED], threshold)


@given(samples(probabilities=True, weighted=True, max_size=14))
def test_with_any_weights(path, sample):
    _check(sample, [metric for metric in EVERY_METRIC if metric not in FITTED + OF_WHOLE_ROWS])


@given(samples(probabilities=True, whole=True, max_size=10))
@example(Sample(np.array([0, 1, 0]), np.array([0.0, 0.0, 1.0]), None))
def test_fitted_calibration(path, sample):
    _check(sample._replace(s=sample.s.round(2)), FITTED)


@given(samples(EVERY_DTYPE, whole=True, max_size=14), st.data())
def test_every_dtype_with_an_observed_threshold(path, sample, data):
    metrics = [m for m in EVERY_METRIC if m.definition.kind != "probability" and not m.definition.uses_risk]
    _check(sample, metrics, data.draw(st.sampled_from(sample.s.tolist())), score_type="score")


def test_logits_give_the_same_probability_metrics_without_saturating():
    y, p = simulated(200)
    metrics = [*of_kind("probability"), rs.metric("f1"), rs.metric("net_benefit")]
    assert_same_values(values(y, np.log(p / (1 - p)), metrics, score_type="logit"), values(y, p, metrics))
    report = rs.evaluate([0, 1], [800.0, 50.0], ["log_loss", "brier"], score_type="logit")
    assert (report["log_loss"].value, report["brier"].value) == (400, 0.5)


@pytest.mark.parametrize("strategy", ["uniform", "quantile"])
def test_ece_has_the_bins_of_scikit_learn(strategy):
    y, p = simulated(1003)
    p = p.round(2)
    observed, predicted = calibration_curve(y, p, n_bins=10, strategy=strategy)
    edges = np.linspace(0, 1, 11) if strategy == "uniform" else np.percentile(p, np.arange(0, 101, 10))
    sizes = np.bincount(edges[1:-1].searchsorted(p))
    ece = rs.metric("ece", strategy=strategy)
    assert_close(rs.evaluate(y, p, ece)[ece].value, np.average(abs(observed - predicted), weights=sizes[sizes > 0]))


def test_the_calibration_fit_recovers_a_known_distortion_far_from_its_start():
    logits = np.array([-3.0, -1.0, 0.5, 2.0])
    masses = np.concatenate([expit(logits), expit(-logits)])
    y = np.repeat([1, 0], 4)
    for name, scores, fitted in [
        ("calibration_slope", logits * 40 + 300, 1 / 40),
        ("calibration_intercept", logits + 90, -90),
    ]:
        report = rs.evaluate(y, np.tile(scores, 2), name, sample_weight=masses, score_type="logit")
        assert_close(report[name].value, fitted, 1e-8)


def test_long_ties_at_the_top_of_the_list():
    size = 300_000
    discounts = 1 / np.log2(np.arange(size) + 2)
    report = rs.evaluate([1, 0], [0.5, 0.5], ["ndcg", "reciprocal_rank"], counts=[1, size - 1])
    assert_close(report["ndcg"].value, math.fsum(discounts) / size)
    assert_close(report["reciprocal_rank"].value, (digamma(size + 1) - digamma(1)) / size)


def test_ties_do_not_flatter_the_top_of_a_list():
    metric = rs.metric("precision_at_k", k=2)
    assert rs.evaluate([1, 1] + [0] * 8, [0.5] * 10, metric)[metric].value == 1 / 5


def test_products_of_counts_do_not_overflow():
    y, s = [1, 0, 1, 0], [1, 0, 0, 1]
    assert_close(rs.evaluate(y, s, "mcc", counts=[60_000, 60_000, 10_000, 10_000])["mcc"].value, 5 / 7)
    assert_close(rs.evaluate(y, s, "mcc", sample_weight=[6e98, 6e98, 1e98, 1e98])["mcc"].value, 5 / 7)


def test_long_sums_of_weights_do_not_drift():
    y, p = simulated(1_000_000)
    metrics = [m for m in of_kind("ranking", "threshold", "probability") if not m.definition.scales_with_n]
    metrics = [m for m in metrics if m not in FITTED + OF_WHOLE_ROWS]
    assert_same_values(values(y, p, metrics, sample_weight=np.full(len(y), 0.1)), values(y, p, metrics))


def _value(case, name, **parameters):
    metric = rs.metric(name, **parameters)
    options = {"pos_label": case["positive"], "threshold": case["args"].get("threshold")}
    return rs.evaluate(*reference.columns(case), metric, **options)[metric].value


@reference.for_each_expected("pr_auc_trapezoid", "brier", "log_loss", "scaled_brier", "spiegelhalter_z")
def test_reference_values(case):
    assert _value(case, case["quantity"]) == reference.expected(case)


@reference.for_each_expected("partial_auc")
def test_reference_partial_areas(case):
    low, high = case["args"]["range"]
    span = {"fpr": (1 - high, 1 - low)} if case["args"]["focus"] == "specificity" else {"tpr": (low, high)}
    assert _value(case, "partial_auc", standardized=case["args"]["mcclish"], **span) == reference.expected(case)


@reference.for_each_expected("sensitivity_at_specificity", "specificity_at_sensitivity")
def test_reference_operating_points(case):
    assert _value(case, case["quantity"], interpolate=True, **case["args"]) == reference.expected(case)


@reference.for_each_expected("calibration_intercept", "calibration_slope")
def test_reference_calibration(case):
    wanted = case["value"][case["quantity"].removeprefix("calibration_")]
    assert _value(case, case["quantity"]) == pytest.approx(wanted, abs=case["tolerance"])


@reference.for_each_expected("confusion_metrics", "net_benefit")
def test_reference_values_at_a_threshold(case):
    names = {"model": "net_benefit", "treat_all": "net_benefit_all"}
    assert {key: _value(case, names.get(key, key)) for key in case["value"]} == reference.expected(case)

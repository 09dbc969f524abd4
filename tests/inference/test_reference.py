"""Intervals and tests against pROC, Hmisc, R and SciPy, on real data."""

import numpy as np
import pytest

import rocsweep as rs
from tests.support.reference import columns, expected, for_each_expected, table


def _options(case):
    cluster = case["args"].get("cluster")
    return {"pos_label": case["positive"], "cluster": cluster and table(case["data"])[cluster]}


def _two_models(case):
    y, scores = columns(case)
    return y, *(scores[name] for name in case["score"])


def _assert_matches(case, **found):
    """The p-value is compared relatively too, since it may be far below the tolerance."""
    assert found == pytest.approx({name: case["value"][name] for name in found}, abs=case["tolerance"], rel=0)
    if "p" in found:
        assert found["p"] == pytest.approx(case["value"]["p"], rel=1e-7, abs=0)


@for_each_expected("delong_variance", "clustered_auc_variance")
def test_variance(case):
    assert rs.delong(*columns(case), **_options(case)).std_error ** 2 == expected(case)
    report = rs.evaluate(*columns(case), "roc_auc", confidence_level=0.95, **_options(case))
    assert report["roc_auc"].std_error ** 2 == expected(case)


@for_each_expected("delong_ci")
def test_wald_interval(case):
    auc = rs.delong(*columns(case), confidence_level=case["args"]["level"], interval="wald", **_options(case))
    _assert_matches(case, lower=auc.low, upper=auc.high)


def _covariance(case):
    y, a, b = _two_models(case)
    of_a, of_b = (rs.delong(y, s, **_options(case)).std_error ** 2 for s in (a, b))
    return (of_a + of_b - rs.compare(y, a, b, **_options(case)).std_error ** 2) / 2


@for_each_expected("delong_covariance")
def test_covariance(case):
    assert _covariance(case) == expected(case)


@for_each_expected("delong_paired_test")
def test_paired(case):
    test = rs.compare(*_two_models(case), method="delong", **_options(case))
    _assert_matches(case, difference=test.difference, z=test.statistic, p=test.p_value, lower=test.low, upper=test.high)


@for_each_expected("clustered_paired_test")
def test_paired_in_clusters(case):
    test = rs.compare(*_two_models(case), method="delong", **_options(case))
    _assert_matches(
        case, difference=test.difference, abs_z=abs(test.statistic), p=test.p_value, covariance=_covariance(case)
    )


@for_each_expected("delong_unpaired_test")
def test_independent(case):
    (y, s), group = columns(case), table(case["data"])[case["args"]["group"]]
    a, b = (rs.delong(y[group == level], s[group == level], **_options(case)) for level in case["args"]["levels"])
    test = rs.compare_independent(a, b, method="welch")
    _assert_matches(case, difference=test.difference, statistic=test.statistic, df=test.df, p=test.p_value)


@for_each_expected("bootstrap_auc_ci")
def test_bootstrap(case):
    args = case["args"]
    drawing = {"n_resamples": args["replicates"], "stratified": args["resampling"] == "stratified", "rng": 1}
    auc = rs.bootstrap(*columns(case), method=args["method"], **drawing, **_options(case))
    _assert_matches(case, lower=auc.low, upper=auc.high)


@for_each_expected("proportion_ci")
def test_proportion(case):
    args = case["args"]
    asked = {"threshold": args["threshold"], "method": args["method"], "confidence_level": args["level"]}
    share = rs.evaluate(*columns(case), args["metric"], **asked, **_options(case))[args["metric"]]
    _assert_matches(case, lower=share.low, upper=share.high)


@for_each_expected("mcnemar")
def test_mcnemar(case):
    test = rs.compare(*_two_models(case), "accuracy", method="mcnemar", threshold=0.5, **_options(case))
    second = test.statistic - test.difference * test.n
    _assert_matches(case, only_first_correct=test.statistic, only_second_correct=second)
    if case["args"]["method"] == "exact":
        _assert_matches(case, p=test.p_value)


@for_each_expected("idi")
def test_idi(case):
    idi = rs.reclassification(*_two_models(case), **_options(case)).idi
    _assert_matches(case, idi=idi.value, se=idi.std_error)


@for_each_expected("nri_continuous")
def test_nri(case):
    moved = rs.reclassification(*_two_models(case), **_options(case))
    _assert_matches(case, nri=moved.nri.value, se=moved.nri.std_error)
    _assert_matches(case, nri_positive=moved.nri_events.value, se_positive=moved.nri_events.std_error)
    _assert_matches(case, nri_negative=moved.nri_nonevents.value, se_negative=moved.nri_nonevents.std_error)


@for_each_expected("power_one_auc")
def test_power(case):
    args, value = case["args"], case["value"]
    known = args | value
    test = {"alpha": args["alpha"], "alternative": args["alternative"].replace("_", "-")}
    if "n_positive" in value:
        ratio = args["negatives_per_positive"]
        size = rs.auc_sample_size(args["auc"], args["power"], negatives_per_positive=ratio, **test)
        assert size._asdict() == expected(case)
    aucs = known["auc"] + np.array([-1, 1]) * case["tolerance"]
    less, more = (rs.auc_power(auc, known["n_positive"], known["n_negative"], **test) for auc in aucs)
    assert less < known["power"] < more

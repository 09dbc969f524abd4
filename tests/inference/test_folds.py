"""Out-of-fold predictions."""

import numpy as np
import pytest
from scipy.special import softmax

import rocsweep as rs
from tests.naive.uncertainty import auc_variance
from tests.support.catalogue import EVERY_METRIC
from tests.support.checks import assert_close, quietly
from tests.support.reference import columns, expected, for_each_expected
from tests.support.strategies import simulated

ROWS = np.arange(300)
FOLDS = ROWS % 7 % 3
LEVEL = {"confidence_level": 0.95, "n_resamples": 200, "rng": 0}


@for_each_expected("cross_validated_auc")
def test_the_mean_auc_as_in_cvauc(case):
    y, scores = columns(case)
    auc = rs.evaluate(y, scores, "roc_auc", folds=np.arange(len(y)) % case["args"]["folds"], **LEVEL)["roc_auc"]
    assert {"auc": auc.value, "std_error": auc.std_error} == expected(case)


@pytest.mark.parametrize("metric", EVERY_METRIC, ids=str)
def test_what_ranks_is_averaged_equally_and_the_rest_is_pooled(metric):
    data, options = simulated(300), {"sample_weight": 1 + ROWS % 4}
    found = quietly(rs.evaluate, *data, metric, folds=FOLDS, **options, **LEVEL)[metric]
    is_pooled = metric.definition.kind in ("threshold", "probability")
    wanted = quietly(rs.evaluate, *data, metric, by=None if is_pooled else FOLDS, **options)[metric].value
    assert_close(found.value, np.mean(wanted))
    assert found.low <= found.value <= found.high
    assert found.n == 300


def test_folds_with_one_positive_each_still_show_how_the_positives_vary():
    y, folds = np.tile(ROWS[:30] == 0, 10), ROWS // 30
    auc = rs.evaluate(y, np.where(y, 3 * folds + 0.5, ROWS % 30), "roc_auc", folds=folds, **LEVEL)["roc_auc"]
    assert auc.std_error == pytest.approx(np.std(3 * np.arange(10) / 29) / 10**0.5, rel=0.1)


def test_the_variance_is_that_of_a_mean_of_independent_aucs():
    y, scores = simulated(300)
    wanted = sum(auc_variance(y[k == FOLDS], scores[k == FOLDS]) for k in range(3)) / 9
    found = rs.evaluate(y, scores, "roc_auc", folds=FOLDS, **LEVEL)["roc_auc"]
    assert found.std_error**2 == pytest.approx(wanted, rel=0.04)


@pytest.mark.parametrize("metric", ["roc_auc", "eer"])
def test_the_scale_of_each_fit_does_not_matter(metric):
    y, scores = simulated(300)
    assert rs.compare(y, scores + 10 * FOLDS, scores, metric, folds=FOLDS, rng=0).difference == 0
    assert rs.compare_models(y, {"a": scores * (1 + FOLDS), "b": scores}, metric, folds=FOLDS, rng=0).difference == 0
    shifted, plain = (rs.compare_groups(y, s, ROWS < 150, metric, folds=FOLDS, rng=0) for s in (scores + FOLDS, scores))
    assert shifted == plain


@pytest.mark.parametrize("metric", ["roc_auc", "average_precision", "brier", "recall", "eer"])
def test_repeats_of_the_same_subjects_add_no_precision(metric):
    (y, scores), subjects = simulated(300), np.tile(ROWS, 4)
    once = rs.evaluate(y, scores, metric, folds=FOLDS, **LEVEL)[metric]
    folds = FOLDS[subjects] + 3 * (np.arange(1200) // 300)
    repeated = rs.evaluate(y[subjects], scores[subjects], metric, folds=folds, cluster=subjects, **LEVEL)[metric]
    assert (repeated.value, repeated.std_error) == pytest.approx((once.value, once.std_error), rel=0.01)


def test_repeats_have_no_counts():
    data, options = simulated(300), {"folds": FOLDS, "cluster": ROWS // 2}
    assert "tp" not in rs.evaluate(*data, **options)
    assert "tp" in rs.evaluate(*data, folds=ROWS // 100, cluster=ROWS // 2)
    with pytest.raises(ValueError, match="once for each fold"):
        rs.evaluate(*data, "tp", **options)
    with pytest.raises(ValueError, match="once for each fold"):
        rs.compare(*data, data[1] ** 2, "fp", **options)


@pytest.mark.parametrize("metric", ["roc_auc", "eer"])
def test_counts_are_repeated_rows(metric):
    (y, scores), times = simulated(300), 1 + ROWS % 4
    found = rs.evaluate(y, scores, metric, folds=FOLDS, counts=times, **LEVEL)[metric]
    wanted = rs.evaluate(y.repeat(times), scores.repeat(times), metric, folds=FOLDS.repeat(times), **LEVEL)[metric]
    assert (found.value, found.n) == pytest.approx((wanted.value, wanted.n))
    assert found.std_error == pytest.approx(wanted.std_error, rel=0.2 if metric == "eer" else 1e-6)


def test_each_group_has_its_own_mean():
    (y, scores), by = simulated(300), ROWS // 150
    found = rs.evaluate(y, scores, "roc_auc", folds=FOLDS, by=by, **LEVEL)["roc_auc"]
    for g in (0, 1):
        alone = rs.evaluate(y[by == g], scores[by == g], "roc_auc", folds=FOLDS[by == g], **LEVEL)["roc_auc"]
        assert_close([found.value[g], found.low[g], found.n[g]], [alone.value, alone.low, 150], 1e-7)


@pytest.mark.parametrize("average", ["macro", "micro"])
@pytest.mark.parametrize("task", ["multiclass", "multilabel"])
def test_several_classes(task, average):
    rng = np.random.default_rng(0)
    y = rng.integers(0, 3, 300)
    scores, y = softmax(rng.normal(size=(300, 3)) + np.eye(3)[y], axis=1), y if task == "multiclass" else np.eye(3)[y]
    found, wanted = (
        rs.evaluate(y, scores, ["roc_auc", "brier"], task=task, average=average, **keys, **LEVEL)
        for keys in ({"folds": FOLDS}, {"by": FOLDS})
    )
    assert_close(found["roc_auc"].value, wanted["roc_auc"].value.mean())
    assert found["roc_auc"].std_error == pytest.approx(np.linalg.norm(wanted["roc_auc"].std_error) / 3, rel=0.02)
    assert_close(found.per_class["roc_auc"].value, wanted.per_class["roc_auc"].value.mean(axis=0))
    plain = rs.evaluate(y, scores, "roc_auc", task=task, average=average, folds=FOLDS)["roc_auc"]
    assert (plain.value, plain.n) == (found["roc_auc"].value, 300)
    with pytest.raises(ValueError, match="stratified=True"):
        rs.compare(y, scores, scores, task=task, folds=FOLDS, stratified=True)


@pytest.mark.parametrize("method", ["auto", "percentile"])
def test_class_sizes_that_were_fixed_narrow_the_average_precision(method):
    options = {"folds": FOLDS, "method": method, **LEVEL, "n_resamples": 2000}
    free, fixed = (rs.evaluate(*simulated(300), "auprc", stratified=flag, **options)["auprc"] for flag in (False, True))
    assert 0.6 < fixed.std_error / free.std_error < 0.95


def test_a_fold_with_one_class_is_named():
    y, scores = simulated(300)
    folds = np.where((y == 0) & (ROWS < 30), "last", FOLDS.astype(str))
    with pytest.warns(rs.UndefinedMetricWarning, match="for fold 'last' because there are no positives"):
        assert np.isnan(rs.evaluate(y, scores, "roc_auc", folds=folds, **LEVEL)["roc_auc"].value)
    skipped = rs.evaluate(y, scores, "roc_auc", folds=folds, undefined="skip")["roc_auc"]
    assert_close(skipped.value, quietly(rs.evaluate, y, scores, "roc_auc", by=folds)["roc_auc"].value[:3].mean())

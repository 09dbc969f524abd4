"""A stream's intervals are those of its rows, weights included."""

import numpy as np
import pytest

import rocsweep as rs
from tests.streaming.reports import WITH_INTERVALS, assert_same_report, fed
from tests.support import strategies
from tests.support.checks import assert_close

LEVEL = {"confidence_level": 0.95}


@pytest.fixture(params=["none", "sample_weight", "heavy tail", "counts"])
def weighting(request):
    rng = np.random.default_rng(0)
    return {
        "none": {},
        "sample_weight": {"sample_weight": rng.random(500)},
        "heavy tail": {"sample_weight": np.exp(3 * rng.normal(size=500))},
        "counts": {"sample_weight": None, "counts": rng.integers(0, 50, 500)},
    }[request.param]


def test_scores_with_ties(weighting):
    y, p = strategies.simulated(500)
    report = fed(rs.ScoreAccumulator(), 64, y, p.round(1), *weighting.values()).evaluate(**LEVEL)
    assert_same_report(report, rs.evaluate(y, p.round(1), **weighting, **LEVEL), 1e-7, WITH_INTERVALS)


@pytest.mark.parametrize("classes", [2, 4])
def test_hard_labels(weighting, classes):
    y, guesses = np.random.default_rng(1).integers(0, classes, (2, 500))
    report = fed(rs.ConfusionCounter(), 64, y, guesses, *weighting.values()).evaluate(**LEVEL)
    assert_same_report(report, rs.evaluate(y, guesses, score_type="label", **weighting, **LEVEL), 1e-6, WITH_INTERVALS)


def test_fixed_thresholds(weighting):
    y, p = strategies.simulated(500)
    report = fed(rs.ThresholdCounter([0.6, 0.2]), 64, y, p, *weighting.values()).evaluate(
        ["f1", "net_benefit"], **LEVEL
    )
    assert report.to_dict()["threshold"] == [0.6, 0.2, 0.6, 0.2]
    for i, threshold in enumerate(report.thresholds):
        for name, exact in rs.evaluate(y, p, list(report), threshold=threshold, **weighting, **LEVEL).items():
            assert_close([report[name].low[i], report[name].high[i]], [exact.low, exact.high], 1e-7)


def test_a_seed_gives_the_same_bootstrap_for_any_split():
    y, p = strategies.simulated(300)
    first, second = (
        fed(rs.ScoreAccumulator(), size, y, p).evaluate("ks", method="bca", rng=1, n_resamples=500, **LEVEL)["ks"]
        for size in (7, 300)
    )
    np.testing.assert_array_equal(first.replicates, second.replicates)
    assert first.std_error == pytest.approx(rs.bootstrap(y, p, "ks", rng=0).std_error, rel=0.15)


def test_huge_counts_give_a_narrow_finite_interval():
    accumulator = rs.ScoreAccumulator(score_type="score")
    accumulator.update([1, 1, 0, 0], [1, 0, 1, 0], counts=np.array([3, 1, 1, 3]) * 10**12)
    auc = accumulator.evaluate("roc_auc", **LEVEL)["roc_auc"]
    assert auc.value == 0.75
    assert 0.75 - 1e-6 < auc.low < 0.75 < auc.high < 0.75 + 1e-6


def test_multiclass_means_are_never_surer_than_the_rows():
    rng = np.random.default_rng(0)
    y = rng.integers(0, 3, 600)
    logits = rng.normal(size=(600, 3)) + np.eye(3)[y]
    accumulator = fed(rs.ScoreAccumulator(score_type="logit"), 50, y, logits)
    report, exact = accumulator.evaluate(**LEVEL), rs.evaluate(y, logits, score_type="logit", **LEVEL)
    assert_same_report(report.per_class, exact.per_class, 1e-6, WITH_INTERVALS)
    for name in ("roc_auc", "average_precision"):
        assert report[name].low < exact[name].low < exact[name].high < report[name].high
    for name in ("brier", "log_loss", "mcc"):
        assert_close([report[name].low, report[name].high], [exact[name].low, exact[name].high], 1e-6)
    with pytest.raises(ValueError, match="needs the rows themselves"):
        accumulator.evaluate("roc_auc", average="micro", **LEVEL)


def test_an_interval_that_would_ignore_the_weights_is_refused():
    counter = fed(rs.ConfusionCounter(), 2, [0, 1, 1], [0, 1, 0], [1, 2, 3])
    with pytest.raises(ValueError, match="would ignore sample_weight"):
        counter.evaluate("recall", method="wilson", **LEVEL)

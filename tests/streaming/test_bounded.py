"""With `max_bytes`: the budget is kept, and the bounds hold the exact values and are narrow."""

import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit

import rocsweep as rs
from tests.naive import ranking as naive
from tests.streaming.reports import fed
from tests.support import strategies
from tests.support.catalogue import of_kind
from tests.support.checks import assert_close, quietly

AREAS = ["roc_auc", "gini", "average_precision"]
OF_ORDER = of_kind("ranking", "operating point", "top of the list")
MIB = 1 << 20


def assert_within_bounds(report, exact):
    for name in exact:
        (low, high), values = report[name].bounds, np.array([report[name].value, exact[name].value])
        low, high = low - 1e-15 * abs(low), high + 1e-15 * abs(high)  # exact scores are summed in another order
        assert np.all((low <= values) & (values <= high) | np.isnan(values).all(axis=0)), (name, low, values, high)


@given(strategies.samples(strategies.EVERY_DTYPE, max_size=60), st.booleans(), st.integers(1, 30), st.data())
def test_bounds_hold_for_any_scores_and_any_merge(sample, higher, size, data):
    cut = data.draw(st.integers(0, len(sample.y)))
    options = {"score_type": "score", "higher_is_positive": higher}
    first, second = (
        fed(rs.ScoreAccumulator(budget, **options), size, *(None if x is None else x[part] for x in sample))
        for budget, part in ((256, slice(cut)), (data.draw(st.sampled_from([256, 400, None])), slice(cut, None)))
    )
    report = quietly(first.merge(second).evaluate, AREAS)
    assert first.nbytes <= 256
    rows = [(p, s if higher else -s, w) for p, s, w in naive.rows(*sample)]
    for name in ("roc_auc", "average_precision"):
        exact, (low, high) = getattr(naive, name)(rows), report[name].bounds
        if exact is None:
            assert np.isnan([low, report[name].value, high]).all()
        else:
            assert low - 1e-15 <= exact <= high + 1e-15
            assert low <= report[name].value <= high


@given(
    strategies.samples(strategies.EVERY_DTYPE, max_size=60),
    st.booleans(),
    st.integers(1, 30),
    st.sampled_from([256, 600]),
)
def test_bounds_hold_for_every_metric_of_the_order(sample, higher, size, budget):
    options = {"score_type": "score", "higher_is_positive": higher}
    report = quietly(fed(rs.ScoreAccumulator(budget, **options), size, *sample).evaluate, OF_ORDER)
    assert_within_bounds(report, quietly(rs.evaluate, *sample[:2], OF_ORDER, sample_weight=sample[2], **options))


@given(st.integers(0, 10**6), st.sampled_from([256, 500, 3000]), st.sampled_from([None, 0.1, 30]), st.floats(-3, 3))
def test_bounds_hold_with_ties_drift_and_fractional_weights(seed, budget, scale, separation):
    rng = np.random.default_rng(seed)
    y, weights = rng.random(400) < rng.random(), scale and scale * rng.random(400)
    scores = rng.normal(size=400) + separation * y + np.linspace(0, rng.choice([0, 5]), 400)
    scores = np.where(rng.random(400) < rng.random(), scores.round(), scores)
    accumulator = fed(rs.ScoreAccumulator(budget), 37, y, scores, weights)
    assert_within_bounds(
        quietly(accumulator.evaluate, OF_ORDER), quietly(rs.evaluate, y, scores, OF_ORDER, sample_weight=weights)
    )


SHAPES = {
    "probabilities": lambda x, t: expit(x),
    "confident": lambda x, t: expit(9 * x),
    "logits": lambda x, t: 3 * x,
    "click rates": lambda x, t: expit(0.5 * x - 7).astype(np.float32),
    "far from zero": lambda x, t: 1e6 + 1e-3 * x,
    "drifting": lambda x, t: x + 12 * t,
    "shrinking": lambda x, t: x * 1e-30**t,
    "large integers": lambda x, t: 2**62 + (1e6 * x).astype(np.int64),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_one_mebibyte_gives_narrow_bounds(shape):
    rng, rows = np.random.default_rng(0), 600_000
    y = rng.random(rows) < (0.002 if shape == "click rates" else 0.3)
    scores = SHAPES[shape](rng.normal(size=rows) + 1.5 * (y - 0.5), np.linspace(0, 1, rows))
    accumulator = rs.ScoreAccumulator(MIB)
    for start in range(0, rows, 5000):
        accumulator.update(y[start : start + 5000], scores[start : start + 5000])
        assert accumulator.nbytes <= MIB
    report, exact = accumulator.evaluate(OF_ORDER), rs.evaluate(y, scores, OF_ORDER)
    assert not accumulator.exact
    assert max(len(pickle.dumps(accumulator)), len(accumulator.to_bytes())) <= MIB
    assert_within_bounds(report, exact)
    for name in ("ks", "sensitivity_at_specificity(specificity=0.5)"):
        assert np.ptp(report[name].bounds) < 1e-3
    assert np.ptp(report["roc_auc"].bounds) < 2e-4


def test_it_stays_exact_while_the_distinct_scores_fit():
    y, p = strategies.simulated(200_000)
    accumulator = fed(rs.ScoreAccumulator(8192), 999, y, p.round(2))
    assert accumulator.exact
    assert_close(accumulator.evaluate("ks")["ks"].value, rs.evaluate(y, p.round(2), "ks")["ks"].value)
    crowded = fed(rs.ScoreAccumulator(MIB), 2, [0, 0, 1, 1], [1e-4, 2e-4, 3e-4, 4e-4])
    assert crowded.evaluate("roc_auc")["roc_auc"].bounds == (1, 1)


@pytest.mark.parametrize("dtype", [np.uint8, np.int16, np.float16])
def test_narrow_scores_take_about_a_megabyte_however_many_rows(dtype):
    patterns = np.arange(1 << 8 * np.dtype(dtype).itemsize).astype(f"u{np.dtype(dtype).itemsize}").view(dtype)
    scores = np.tile(patterns[patterns == patterns], 2)
    y, accumulator = np.arange(len(scores)) < len(scores) // 2, rs.ScoreAccumulator()
    for _ in range(6):
        fed(accumulator, 5000, y, scores)
        assert accumulator.nbytes < 1.2e6
    accumulator.update(y, scores, counts=np.full(len(y), 10**9 // len(y)))
    assert len(accumulator.to_bytes()) < 1e6


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(("score_type", "higher"), [("auto", True), ("probability", False), ("logit", True)])
def test_losses_and_counts_stay_exact_with_their_intervals(score_type, higher, weighted):
    y, p = strategies.simulated(4000)
    scores = np.log(p / (1 - p)) if score_type == "logit" else p if higher else 1 - p
    w = np.random.default_rng(0).random(4000) if weighted else None
    options = {"score_type": score_type, "higher_is_positive": higher, "threshold": 0.3}
    metrics = ["tp", "mcc", "net_benefit", "brier", "log_loss", "discrimination_slope"]
    accumulator = fed(rs.ScoreAccumulator(2000, **options), 300, y, scores, w)
    report = accumulator.evaluate(metrics, confidence_level=0.95)
    exact = rs.evaluate(y, scores, metrics, sample_weight=w, confidence_level=0.95, **options)
    for name in metrics:
        assert_close(report[name].value, exact[name].value)
        assert_close([report[name].low, report[name].high], [exact[name].low, exact[name].high], 1e-7)


def test_intervals_widen_by_the_bounds():
    y, p = strategies.simulated(20_000)
    report = fed(rs.ScoreAccumulator(4000), 500, y, p).evaluate(AREAS, confidence_level=0.95)
    for name, exact in rs.evaluate(y, p, AREAS, confidence_level=0.95).items():
        coarse = report[name]
        assert coarse.low < exact.low < exact.high < coarse.high
        assert coarse.high - coarse.low == pytest.approx(exact.high - exact.low + np.ptp(coarse.bounds), rel=0.03)


@pytest.mark.parametrize("average", ["macro", "weighted", "micro"])
def test_multiclass_bounds(average):
    rng = np.random.default_rng(0)
    y = rng.integers(0, 3, 5000)
    logits = rng.normal(size=(5000, 3)) + np.eye(3)[y]
    accumulator = fed(rs.ScoreAccumulator(30_000, score_type="logit"), 100, y, logits)
    assert accumulator.nbytes <= 30_000
    report, exact = accumulator.evaluate(average=average), rs.evaluate(y, logits, score_type="logit", average=average)
    for name in exact:
        for found, value in ((report[name], exact[name].value), (report.per_class[name], exact.per_class[name].value)):
            if name in AREAS:
                assert np.all((found.bounds[0] < value) & (value < found.bounds[1]))
            else:
                assert_close(found.value, value)
    report, exact = (
        accumulator.evaluate(OF_ORDER, average=average),
        rs.evaluate(y, logits, OF_ORDER, score_type="logit", average=average),
    )
    assert_within_bounds(report, exact)
    assert_within_bounds(report.per_class, exact.per_class)


def test_what_can_be_neither_exact_nor_bounded_is_refused():
    y, p = strategies.simulated(2000)
    accumulator = fed(rs.ScoreAccumulator(1000), 100, y, p, np.ones(2000))
    with pytest.raises(ValueError, match=r"^ece can be neither exact nor bounded"):
        accumulator.evaluate(["roc_auc", "ks", "ece"])
    with pytest.raises(ValueError, match=r"threshold must be 0\.5"):
        accumulator.evaluate("f1", threshold=0.3)
    with pytest.raises(ValueError, match="squared weights"):
        accumulator.evaluate("roc_auc", confidence_level=0.95)
    with pytest.raises(ValueError, match="would make this exact accumulator inexact"):
        rs.ScoreAccumulator().merge(accumulator)
    accumulator.update([1], [7.0])
    with pytest.raises(ValueError, match="needs probabilities"):
        accumulator.evaluate("brier")


def test_coarsened_scores_are_resampled_only_for_their_order_or_their_counts():
    y, p = strategies.simulated(2000)
    accumulator, options = fed(rs.ScoreAccumulator(4000), 100, y, p), {"confidence_level": 0.95, "method": "percentile"}
    for name in ("roc_auc", "f1"):
        found, exact = accumulator.evaluate(name, **options, rng=0)[name], rs.bootstrap(y, p, name, **options, rng=0)
        assert_close([found.low, found.high], [exact.low, exact.high], 0.02)
    with pytest.raises(ValueError, match=r'coarsened to fit max_bytes\. Pass method="auto"'):
        accumulator.evaluate(["roc_auc", "brier"], **options)

"""Intervals at many thresholds, and for a threshold that was chosen."""

import pickle

import numpy as np
import pytest
from scipy.special import expit, logit

import rocsweep as rs
from rocsweep import tuning
from rocsweep.inference.resampling import draws
from tests.naive import chosen_threshold as naive
from tests.support.catalogue import EVERY_METRIC
from tests.support.checks import quietly

rng = np.random.default_rng(8)
N = 150
Y = (rng.random(N) < 0.35).astype(int)
P = expit(1.3 * Y - 1 + rng.normal(size=N)).round(2)
WEIGHTS, CLUSTERS = rng.lognormal(size=N), rng.integers(30, size=N)
DESIGNS = {
    "plain": {},
    "stratified": {"stratified": True},
    "weights": {"sample_weight": WEIGHTS},
    "counts": {"counts": rng.integers(1, 4, N)},
    "clusters": {"cluster": CLUSTERS},
    "weighted clusters": {"cluster": CLUSTERS, "sample_weight": WEIGHTS, "counts": rng.integers(1, 3, N)},
    "stratified clusters": {"cluster": 2 * CLUSTERS + Y, "stratified": True},
    "lower is positive": {"higher_is_positive": False, "cluster": CLUSTERS},
}
AT_A_THRESHOLD = [one for one in map(rs.metric, map(str, EVERY_METRIC)) if one.definition.kind == "threshold"]
QUICK = {"confidence_level": 0.9, "n_resamples": 40, "rng": 0}


def assert_table_is_evaluate(y, p, metrics, thresholds, **options):
    table = rs.threshold_table(y, p, metrics, thresholds=thresholds, confidence_level=0.9, **options)
    for i, threshold in enumerate(thresholds):
        report = quietly(rs.evaluate, y, p, metrics, threshold=threshold, confidence_level=0.9, **options)
        for name, one in report.items():
            found = table.low[name][i], table.high[name][i]
            np.testing.assert_allclose(found, [one.low, one.high], rtol=1e-6, atol=1e-8, err_msg=f"{name} {threshold}")


@pytest.mark.parametrize("design", DESIGNS)
def test_a_tables_intervals_are_those_of_evaluate_at_each_threshold(design):
    assert_table_is_evaluate(Y, P, AT_A_THRESHOLD, [0.5, 0.01, 0.99, 0.2, 0.5], **DESIGNS[design])


def test_a_tables_intervals_take_images_as_units_even_when_they_repeat():
    options = {"task": "binary", "counts": np.arange(15) % 3 + 1}
    assert_table_is_evaluate(Y.reshape(15, 10), P.reshape(15, 10), ["f1", "recall"], [0.3, 0.6], **options)


def test_every_score_gets_an_interval_and_the_table_shows_them():
    y, scores = np.tile(Y, 30), np.tile(P, 30) + rng.random(30 * N)
    table = rs.threshold_table(y, scores, ["recall", "mcc"], confidence_level=0.95)
    one = rs.evaluate(y, scores, "mcc", threshold=table.thresholds[3000], confidence_level=0.95)["mcc"]
    assert (table.low["mcc"][3000], table.high["mcc"][3000]) == pytest.approx((one.low, one.high))
    assert list(table.to_dict())[:4] == ["threshold", "recall", "recall_low", "recall_high"]
    assert "with 95% intervals" in str(table)
    with pytest.raises(AttributeError, match="Pass confidence_level"):
        rs.threshold_table(Y, P).low  # noqa: B018


@pytest.mark.parametrize("design", ["plain", "weighted clusters"])
def test_the_net_benefit_band_is_the_tables_however_the_risks_are_written(design):
    options, grid = DESIGNS[design], [0.1, 0.25, 0.7]
    table = rs.threshold_table(Y, P, "net_benefit", thresholds=grid, confidence_level=0.95, **options)
    expected = [table["net_benefit"], table.low["net_benefit"], table.high["net_benefit"]]
    for scores, how in [
        (P, {}),
        (logit(P), {"score_type": "logit"}),
        ((1 - P).round(2), {"higher_is_positive": False}),
    ]:
        band = rs.curve_band(Y, scores, "net_benefit", grid=grid, **options, **how)
        np.testing.assert_allclose([band.y, band.low, band.high], expected, rtol=1e-9)
    together = rs.curve_band(Y, P, "net_benefit", grid=grid, simultaneous=True, rng=0, **options)
    assert (together.low <= band.low + 1e-12).all()
    assert (together.high > band.high).all() or "cluster" in options  # a few heavy clusters have light tails


def test_net_benefit_needs_risks_under_one():
    assert rs.curve_band(Y, P, "net_benefit").x[[0, -1]].tolist() == [0.01, 0.99]
    with pytest.raises(ValueError, match="under 1"):
        rs.curve_band(Y, P, "net_benefit", grid=[1.0])
    with pytest.raises(ValueError, match="needs probabilities"):
        rs.curve_band(Y, 5 * P, "net_benefit")


def only_if(is_feasible, merit):
    return merit if is_feasible else np.nan


CRITERIA = {
    "youden": ({}, lambda tp, fp, fn, tn, _: tp / (tp + fn) - fp / (fp + tn)),
    "f1": ({}, lambda tp, fp, fn, tn, _: 2 * tp / (2 * tp + fp + fn)),
    "cost(fp=1, fn=3)": ({}, lambda tp, fp, fn, tn, _: -(fp + 3 * fn) / (tp + fp + fn + tn)),
    "net_benefit": ({}, lambda tp, fp, fn, tn, t: (tp - (fp and fp * t / (1 - t))) / (tp + fp + fn + tn)),
    "specificity": ({"recall": 1}, lambda tp, fp, fn, tn, _: only_if(fn == 0, tn / (tn + fp))),
    "recall": ({"precision": 0.85}, lambda tp, fp, fn, tn, _: only_if(tp / (tp + fp) >= 0.85, tp / (tp + fn))),
}


@pytest.fixture
def times_drawn(monkeypatch):
    """By replicate and unit, for the draws of any call."""
    seen, resampled = [], draws.resampled

    def recording(units, seed, batch, lanes):
        draw = resampled(units, seed, batch, lanes)
        seen.extend(draw.pool[draw.offsets(np.arange(units.size)) + np.arange(lanes)[:, None]])
        return draw

    monkeypatch.setattr("rocsweep.inference.resampling.resampler.Resampler.replicates.__defaults__", (recording,))
    return seen


@pytest.mark.parametrize("goal", CRITERIA)
@pytest.mark.parametrize(("design", "finely"), [("plain", False), ("weights", True), ("clusters", True)])
def test_the_correction_is_efrons_on_the_same_replicates(goal, design, finely, times_drawn, monkeypatch):
    if finely:  # many spans, Poisson weights, and replicates that run over several blocks
        for name, value in {
            "SPAN_ROWS": 3,
            "SPANS": 8,
            "POISSON_UNITS": 20,
            "BLOCK_ROWS": 64,
            "RANGE_ROWS": 64,
        }.items():
            monkeypatch.setattr(tuning, name, value)
    (limits, merit), options = CRITERIA[goal], DESIGNS[design]
    point = rs.best_threshold(Y, P, goal, at_least=limits, **QUICK, **options)
    times = np.array(times_drawn)[:, CLUSTERS if "cluster" in options else slice(None)]
    (tpr, fpr), chosen = naive.corrected_rates(Y, P, options.get("sample_weight", np.ones(N)), times, merit)
    assert [point.corrected[name].value for name in ("tpr", "fpr", "youden")] == pytest.approx([tpr, fpr, tpr - fpr])
    assert point.corrected["f1"].n_undefined == np.isnan(chosen).sum()
    low, high = point.threshold_interval
    assert low <= np.nanquantile(chosen, 0.05, method="lower")
    assert high >= np.nanquantile(chosen, 0.95, method="higher")
    assert low <= point.threshold <= high


def test_a_useless_score_loses_most_of_its_apparent_worth():
    points = [rs.best_threshold(Y, np.random.default_rng(seed).random(N), **QUICK) for seed in range(30)]
    in_sample, corrected = np.mean([(one["youden"], one.corrected["youden"].value) for one in points], axis=0)
    assert abs(corrected) < in_sample / 2


def test_the_direction_of_the_scores_changes_only_the_thresholds():
    up, down = rs.best_threshold(Y, P, **QUICK), rs.best_threshold(Y, -P, higher_is_positive=False, **QUICK)
    assert down.threshold_interval == (-up.threshold_interval[1], -up.threshold_interval[0])
    assert down.corrected["mcc"].to_dict() == pytest.approx(up.corrected["mcc"].to_dict())


def test_with_no_doubt_of_the_rating_nothing_is_left_to_correct():
    y, ratings, counts = [0, 0, 0, 1, 1, 1], [1, 2, 3, 1, 2, 3], np.array([8, 1, 1, 1, 4, 5]) * 10**6
    point = rs.best_threshold(y, ratings, counts=counts, **QUICK)
    assert point.threshold_interval == (2, 2)
    assert point.corrected["youden"].value == pytest.approx(0.7, abs=1e-4)


def test_separated_classes_still_leave_doubt():
    point = rs.best_threshold([0] * 10 + [1] * 10, np.arange(20), **QUICK)
    assert point.threshold_interval[0] < 10 < point.threshold_interval[1]
    assert point.corrected["sensitivity"].low < 0.8


def test_flagging_nobody_has_no_optimism():
    point = rs.best_threshold(Y, 1 - P, "accuracy", **QUICK)
    assert (point.threshold, point.corrected["tp"].value, point.corrected["fp"].value) == (np.inf, 0, 0)


def test_a_corrected_point_prints_pickles_and_comes_by_group():
    points = rs.best_threshold(Y, P, by=np.arange(N) % 2, **QUICK)
    point = pickle.loads(pickle.dumps(points[1]))
    assert point.to_dict() == rs.best_threshold(Y[1::2], P[1::2], **QUICK).to_dict()
    assert point.corrected["lr_plus"].method == "optimism corrected"
    assert all(words in str(point) for words in ("The threshold's 90% interval", "in sample", "corrected"))
    with pytest.raises(KeyError, match="at a threshold is needed"):
        point.corrected["roc_auc"]
    with pytest.raises(AttributeError, match="Pass confidence_level"):
        rs.best_threshold(Y, P).corrected  # noqa: B018
    with pytest.raises(ValueError, match="at least two clusters"):
        rs.best_threshold(Y, P, cluster=np.zeros(N), **QUICK)


def test_limits_that_no_replicate_meets_give_no_correction():
    exactly = {"prevalence": np.average(Y, weights=WEIGHTS)}
    with pytest.warns(rs.UndefinedMetricWarning, match="fewer than two replicates"):
        point = rs.best_threshold(Y, P, at_least=exactly, at_most=exactly, sample_weight=WEIGHTS, **QUICK)
    assert np.isnan([*point.threshold_interval, point.corrected["f1"].value, point.corrected["tp"].low]).all()


def test_a_published_table_is_evaluated_as_its_rows_would_be():
    report, cells = rs.evaluate_counts(tp=81, fp=40, fn=19, tn=360), [81, 40, 19, 360]
    rows = rs.evaluate(np.repeat([1, 0, 1, 0], cells), np.repeat([1, 1, 0, 0], cells), [*report], confidence_level=0.95)
    assert report.flat() == pytest.approx(rows.flat())
    assert report["lr_plus"].value == pytest.approx(8.1)
    assert quietly(rs.evaluate_counts, tp=0, fp=0, fn=5, tn=9)["specificity"].value == 1
    for bad, error in [({"tp": 0.81}, TypeError), ({"tp": -1}, ValueError), ({"tp": 0}, ValueError)]:
        with pytest.raises(error, match="tp"):
            rs.evaluate_counts(fp=0, fn=0, tn=0, **bad)

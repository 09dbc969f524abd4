"""Many comparisons at once: of models, and of groups."""

import itertools
import pickle

import numpy as np
import pytest
from scipy import stats
from scipy.special import expit

import rocsweep as rs
from rocsweep.sorting.ordering import Ordering
from tests.naive.uncertainty import auc_variance
from tests.support.catalogue import EVERY_METRIC
from tests.support.checks import assert_close, quietly
from tests.support.reference import columns, for_each_expected
from tests.support.strategies import simulated

ROWS = np.arange(240)
DESIGNS = {
    "rows": {},
    "weights": {"sample_weight": 1 + ROWS % 5},
    "counts": {"counts": 1 + ROWS % 3},
    "clusters": {"cluster": ROWS // 3},
    "stratified": {"stratified": True},
    "folds": {"folds": ROWS % 2},
}


def several_models(count=4, rows=240):
    (y, scores), rng = simulated(rows), np.random.default_rng(1)
    return y, {f"m{i}": np.clip(scores + rng.normal(0, 0.05 * i, rows), 0.01, 0.99) for i in range(count)}


@for_each_expected("delong_several")
def test_several_aucs_as_in_proc(case):
    y, scores = columns(case)
    found = rs.compare_models(y, dict(scores), baseline=case["score"][0], pos_label=case["positive"], method="delong")
    all_equal, wanted = found.all_equal["roc_auc"], case["value"]
    for name, values in {"difference": found.difference, "p": found.p_value, "p_holm": found.p_adjusted}.items():
        assert values == pytest.approx(wanted[name], abs=case["tolerance"])
    assert all_equal == pytest.approx((wanted["chi_squared"], 3, wanted["p_all_equal"]), abs=case["tolerance"])


@pytest.mark.parametrize("design", DESIGNS)
@pytest.mark.parametrize("metric", ["roc_auc", "average_precision", "f1", "brier", "ks"])
def test_each_contrast_is_what_compare_gives(metric, design):
    (y, models), options = several_models(), {"n_resamples": 100, "rng": 0, **DESIGNS[design]}
    found = rs.compare_models(y, models, metric, **options)
    assert [*zip(found.a, found.b, strict=True)] == [*itertools.combinations(models, 2)]
    for i, (a, b) in enumerate(zip(found.a, found.b, strict=True)):
        pair = rs.compare(y, models[a], models[b], metric, **options)
        names = "difference", "low", "high", "std_error", "p_value"
        assert_close([getattr(found, name)[i] for name in names], [getattr(pair, name) for name in names], 1e-7)


@pytest.mark.parametrize("method", ["permutation", "mcnemar", "percentile"])
def test_other_methods_reach_every_pair(method):
    (y, models), options = several_models(3), {"method": method, "n_resamples": 100, "rng": 0}
    found = rs.compare_models(y, models, "accuracy", baseline="m1", **options)
    pairs = [rs.compare(y, models[a], models["m1"], "accuracy", **options) for a in ("m0", "m2")]
    assert_close(found.p_value, [pair.p_value for pair in pairs])


def test_models_that_nearly_agree_keep_their_small_variance():
    y, models = several_models(rows=60)
    models["twin"] = models["m0"].copy()
    found = quietly(rs.compare_models, y, models, baseline="m0", method="delong")
    assert_close(found.std_error**2, [auc_variance(y, models[a], less=models["m0"]) for a in found.a])
    assert np.isnan(found.p_value[-1])
    assert found.all_equal["roc_auc"].df == 3


def test_each_model_is_sorted_once(monkeypatch):
    sorted_ones, sort = [], Ordering.of
    monkeypatch.setattr(Ordering, "of", lambda *arguments: sorted_ones.append(1) or sort(*arguments))
    rs.compare_models(*several_models(5), ["roc_auc", "average_precision"])
    assert len(sorted_ones) == 5


def test_adjustments_cover_every_contrast_of_the_call():
    data, options = several_models(), {"metrics": ["roc_auc", "brier"], "by": ROWS % 2}
    holm, fdr, plain = (rs.compare_models(*data, adjust=how, **options) for how in ("holm", "fdr_bh", None))
    p = plain.p_value
    assert len(p) == 2 * 6 * 3
    assert_close(holm.p_adjusted, [min(max((p >= q).sum() * q for q in p if q <= own), 1) for own in p])
    assert_close(fdr.p_adjusted, stats.false_discovery_control(p))
    assert_close(plain.p_adjusted, p)


def test_with_by_the_models_are_compared_over_all_rows_and_in_each_group():
    (y, models), by = several_models(2), {"site": np.array(["x", "y"])[ROWS % 2], "old": ROWS < 120}
    found = rs.compare_models(y, models, by=by)
    table, by_group = found.to_dict(), rs.compare(y, *models.values(), by=by)
    assert (table["site"], table["old"]) == ([None, *"xxyy"], [None, False, True, False, True])
    assert_close(table["low"], [rs.compare(y, *models.values()).low, *by_group.low])
    assert table["n"] == [240, 60, 60, 60, 60]
    assert found.all_equal["auroc"].p_value == pytest.approx(found.p_value[0])
    assert "(all)" in repr(found)
    assert pickle.loads(pickle.dumps(found)) == found


@pytest.mark.parametrize("metric", ["roc_auc", "brier"])
def test_a_margin_gives_both_one_sided_tests(metric):
    y, models = several_models()
    small, large = (rs.compare_models(y, models, metric, baseline="m0", margin=m) for m in (0, 0.2))
    assert large.p_noninferior[0] == pytest.approx(
        rs.compare(y, models["m1"], models["m0"], metric, margin=0.2).p_value
    )
    assert small.p_worse[-1] == pytest.approx(small.p_adjusted[-1] / 2)
    assert large.p_noninferior.max() < 0.01 < 0.5 < small.p_noninferior[-1]
    assert large.p_worse.min() > 0.9


@pytest.mark.parametrize("metric", [m for m in EVERY_METRIC if not m.definition.scales_with_n], ids=str)
def test_each_group_is_set_against_the_weighted_mean_of_the_others(metric):
    (y, scores), by, weights = simulated(240), ROWS % 7 % 3, 1 + ROWS % 2
    found = quietly(rs.compare_groups, y, scores, by, metric, sample_weight=weights, n_resamples=20, rng=0)
    values, sizes = (
        quietly(rs.evaluate, y, scores, metric, by=by, sample_weight=weights)[metric].value,
        np.bincount(by, weights),
    )
    others = [np.average(np.delete(values, g), weights=np.delete(sizes, g)) for g in range(3)]
    assert_close(found.difference, values - others, 1e-9)
    assert ((found.low <= found.difference) & (found.difference <= found.high)).all()
    assert (found.low < found.high).all() or str(metric) == "top_k_accuracy(k=2)"  # which two classes always reach


def test_groups_are_joined_as_independent_estimates_are():
    (y, scores), by = simulated(240), np.array(["a", "b", "c"])[ROWS % 3]
    found = rs.compare_groups(y, scores, by, baseline="b")
    a, b = (rs.delong(y[by == key], scores[by == key]) for key in "ab")
    pair = rs.compare_independent(a, b)
    assert (found.a.tolist(), found.b.tolist()) == (["a", "c"], ["b", "b"])
    assert (found.low[0], found.high[0], found.std_error[0]) == pytest.approx(
        (pair.low, pair.high, pair.std_error), 1e-3
    )


def test_a_date_is_a_baseline():
    days = (np.datetime64("2024-01-01") + ROWS % 3).astype("M8[ns]")
    assert len(rs.compare_groups(*simulated(240), days, baseline=days[1])) == 2


def test_equal_groups_at_different_levels_of_score_do_not_differ():
    y, scores = simulated(100)
    found = rs.compare_groups(np.tile(y, 3), np.add.outer([0, 5, 10], scores).ravel(), np.arange(300) // 100)
    assert_close(found.difference, np.zeros(3))
    assert found.all_equal["roc_auc"].p_value == pytest.approx(1)


def test_wald_intervals_of_groups_give_cochrans_q():
    (y, scores), by = simulated(240), ROWS % 4
    aucs = rs.evaluate(y, scores, "roc_auc", by=by, confidence_level=0.95)["roc_auc"]
    q = (((aucs.value - np.average(aucs.value, weights=aucs.std_error**-2)) / aucs.std_error) ** 2).sum()
    found = rs.compare_groups(y, scores, by, method="delong").all_equal["roc_auc"]
    assert found == pytest.approx((q, 3, stats.chi2.sf(q, 3)))


def test_rates_get_ratios_even_where_one_is_zero():
    options = {"counts": [400, 600, 200, 800, 0, 50], "baseline": "A"}
    found = rs.compare_groups([1] * 6, [1, 0] * 3, list("AABBCC"), ["recall", "f1"], **options)
    katz = 0.5 * np.exp(np.array([-1.96, 1.96]) * np.sqrt(0.6 / 400 + 0.8 / 200))
    assert (found.ratio_low[0], found.ratio_high[0]) == pytest.approx(katz, rel=0.005)
    assert found.ratio_low[1] == found.ratio[1] == 0 < 0.1 < found.ratio_high[1] < 0.3
    assert np.isnan(found.ratio[2:]).all()


@pytest.mark.parametrize("metric", ["roc_auc", "brier", "eer"])
def test_groups_that_share_their_subjects_are_paired(metric):
    y, models = several_models(2, rows=600)
    subjects, options = np.arange(1200) % 600, {"n_resamples": 400, "rng": 0}
    data = y[subjects], np.concatenate([*models.values()]), np.arange(1200) // 600
    found = rs.compare_groups(*data, metric, cluster=subjects, baseline=1, **options)
    paired = rs.compare(y, *models.values(), metric, **options)
    assert found.std_error[0] == pytest.approx(paired.std_error, rel=0.15 if metric == "eer" else 0.01)
    assert found.std_error[0] < 0.7 * rs.compare_groups(*data, metric, baseline=1, **options).std_error[0]


def test_a_group_with_no_value_is_left_out_of_the_others_and_of_the_adjustment():
    y, scores = simulated(240)
    by = np.where((y == 0) & (ROWS < 20), 2, ROWS % 2)
    with pytest.warns(rs.UndefinedMetricWarning, match="no positives"):
        found = rs.compare_groups(y, scores, by)
    without = rs.compare_groups(y[by < 2], scores[by < 2], by[by < 2])
    assert_close(found.p_adjusted, [*without.p_adjusted, np.nan])
    assert found.all_equal["roc_auc"] == pytest.approx(without.all_equal["roc_auc"])


@pytest.mark.parametrize("metric", ["roc_auc", "recall", "log_loss"])
def test_twenty_equal_groups_seldom_seem_to_differ(metric):
    rng, by = np.random.default_rng(0), np.arange(2000) % 20
    risks = expit(rng.normal(-3, 1.6, (200, 2000)))
    samples = zip(rng.random(risks.shape) < risks, risks, strict=True)
    found = [quietly(rs.compare_groups, *sample, by, metric, threshold=0.15).p_adjusted for sample in samples]
    assert np.mean(np.nanmin(found, axis=1) < 0.05) <= 0.06


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"baseline": "m9"}, "baseline must be one of"),
        ({"margin": 0.1, "metrics": ["roc_auc", "observed_expected"]}, "better direction"),
        ({"adjust": "bonferroni"}, "adjust must be one of"),
        ({"metrics": "f1", "method": "delong"}, "is for the AUC"),
    ],
)
def test_refusals(options, message):
    y, models = several_models()
    with pytest.raises(ValueError, match=message):
        rs.compare_models(y, models, **options)
    with pytest.raises(ValueError, match=message):
        rs.compare_groups(y, models["m0"], ROWS % 2, **options)


def test_there_must_be_something_to_compare():
    y, scores = simulated(240)
    with pytest.raises(ValueError, match="names of 2 to"):
        rs.compare_models(y, {"only": scores})
    with pytest.raises(ValueError, match="at least two groups"):
        rs.compare_groups(y, scores, np.zeros(240))
    with pytest.raises(ValueError, match="by their sizes alone"):
        rs.compare_groups(y, scores, ROWS % 2, "tp")

"""Comparisons of two models, reclassification and power."""

import itertools
import pickle

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy import stats
from scipy.special import expit

import rocsweep as rs
from tests.naive.uncertainty import auc_variance
from tests.support.catalogue import EVERY_METRIC
from tests.support.checks import assert_close, quietly
from tests.support.paths import tuned
from tests.support.strategies import samples, scores, simulated

METHODS = ["auto", "delong", "bootstrap", "bca", "percentile", "basic", "normal", "permutation"]


def two_models(rows, seed=0, noise=0.1):
    y, a = simulated(rows, seed)
    return y, a, np.clip(a + np.random.default_rng(seed + 1).normal(0, noise, rows), 0.01, 0.99)


@given(samples(weighted=False), st.data(), st.booleans())
def test_paired_delong_against_all_pairs(path, sample, data, clustered):
    y, a, b = sample.y, sample.s, data.draw(scores(len(sample.y)))
    assume(0 < y.sum() < len(y))
    cluster = np.arange(len(y)) % 5 if clustered else None
    test = quietly(rs.compare, y, a, b, method="delong", cluster=cluster)
    assert_close(test.std_error**2, auc_variance(y, a, cluster=cluster, less=b))


@pytest.mark.parametrize(
    ("metric", "method"),
    [*itertools.product(["roc_auc", "ks", "brier"], ["auto", "bootstrap", "permutation"]), ("recall", "mcnemar")],
)
def test_models_that_no_row_tells_apart_are_not_known_to_be_equal(metric, method):
    y, s = simulated(50)
    test = rs.compare(y, s, s, metric, method=method, n_resamples=200)
    assert (test.difference, test.p_value) == (0, 1)
    assert test.low < -0.002 < 0.002 < test.high


@pytest.mark.parametrize("method", ["delong", "bca", "percentile", "basic", "normal"])
@pytest.mark.parametrize("second", [np.arange(40), -np.arange(40)])
def test_a_classical_test_has_no_answer_without_variance(method, second):
    with pytest.warns(rs.UndefinedMetricWarning, match="variance is zero"):
        test = rs.compare(np.arange(40) >= 17, np.arange(40), second, method=method, n_resamples=50, rng=0)
    assert np.isnan([test.low, test.high, test.p_value]).all()


def test_flagging_the_same_rows_does_not_prove_two_models_equal():
    y, s = simulated(50)
    test = rs.compare(y, s, (s + 0.5) / 2, "accuracy")
    assert test.low < -0.02 < test.difference == 0 < 0.02 < test.high


def test_two_perfect_models_are_not_known_to_be_equal():
    test = rs.compare([0, 0, 0, 1, 1, 1], [1, 2, 3, 4, 5, 6], [3, 2, 1, 6, 5, 4])
    assert test.low < -0.3 < 0.3 < test.high
    assert test.p_value == 1


@pytest.mark.parametrize("method", METHODS[:-1])
def test_the_p_value_is_the_level_at_which_the_interval_ends_at_zero(method):
    data, options = two_models(150, noise=0.06), {"method": method, "rng": 0, "n_resamples": 8000}
    test = rs.compare(*data, **options)
    assert 0.005 < test.p_value < 0.9
    edge = rs.compare(*data, confidence_level=1 - test.p_value, **options)
    assert min(abs(edge.low), abs(edge.high)) < 0.01 * test.std_error
    greater, less = (rs.compare(*data, alternative=side, **options).p_value for side in ("greater", "less"))
    assert (greater + less, 2 * min(greater, less)) == pytest.approx((1, test.p_value))
    assert (greater < less) == (test.difference > 0)


@pytest.mark.parametrize("metric", EVERY_METRIC, ids=str)
def test_every_metric_is_compared_and_swapping_the_models_mirrors_it(metric):
    y, a, b = two_models(120)
    test, mirrored = (quietly(rs.compare, y, *pair, metric, n_resamples=100, rng=0) for pair in ((a, b), (b, a)))
    assert_close(test.difference, rs.evaluate(y, a, metric)[metric].value - rs.evaluate(y, b, metric)[metric].value)
    assert test.low - 1e-12 <= test.difference <= test.high + 1e-12
    figures = [-mirrored.high, -mirrored.low, mirrored.p_value]
    assert [test.low, test.high, test.p_value] == pytest.approx(figures, rel=0.01, abs=0.01 * test.std_error + 1e-9)


@pytest.mark.parametrize("metric", ["roc_auc", "average_precision", "f1", "brier"])
@pytest.mark.parametrize("extra", ["sample_weight", "counts", "cluster"])
def test_the_analytic_and_the_bootstrap_errors_agree(metric, extra):
    data, options = two_models(3000), {extra: np.arange(3000) // 2 + 1 if extra == "cluster" else np.arange(3000) % 4}
    analytic, drawn = (rs.compare(*data, metric, method=m, rng=0, **options) for m in ("auto", "bootstrap"))
    assert analytic.std_error == pytest.approx(drawn.std_error, rel=0.06)
    assert (analytic.low, analytic.high) == pytest.approx((drawn.low, drawn.high), abs=0.2 * drawn.std_error)


@pytest.mark.parametrize("metric", ["roc_auc", "ks", "accuracy", "brier"])
@pytest.mark.parametrize("design", ["rows", "cluster", "counts", "tables"])
def test_permutations_against_every_swap(metric, design):
    y, a, b = two_models(9, seed=2, noise=0.3)
    y[:2] = 0, 1
    extra = {"cluster": np.arange(9) % 6} if design == "cluster" else {}
    extra |= {"counts": np.array([2, 1, 1, 0, 1, 2, 1, 1, 1])} if design == "counts" else {}
    with tuned(**{"POISSON_UNITS": 2} if design == "tables" else {}):
        test = rs.compare(y, a, b, metric, method="permutation", n_resamples=20_000, rng=0, **extra)
    y, a, b = (array.repeat(extra.get("counts", 1)) for array in (y, a, b))
    if metric in ("roc_auc", "ks"):
        a, b = stats.rankdata(a), stats.rankdata(b)
    units = extra.get("cluster", np.arange(len(y)))
    swaps = np.array(list(itertools.product([False, True], repeat=units.max() + 1)))[:, units]
    by = np.arange(len(swaps)).repeat(len(y))
    values = rs.evaluate(np.tile(y, len(swaps)), np.where(swaps, b, a).ravel(), metric, by=by)[metric].value
    null = values - values[::-1]
    assert test.p_value == pytest.approx(np.mean(np.abs(null) >= abs(null[0]) - 1e-12), abs=0.02)


def test_permutations_of_a_ranking_ignore_the_scales():
    y, a, b = two_models(100)
    assert rs.compare(y, a, b, method="permutation", rng=0) == rs.compare(y, a, b * 64, method="permutation", rng=0)


@pytest.mark.parametrize("alternative", ["two-sided", "greater", "less"])
@pytest.mark.parametrize(("metric", "sign"), [("recall", 1), ("fnr", -1)])
def test_mcnemar_is_the_binomial_test_on_the_discordant_rows(metric, sign, alternative):
    y, a, b = two_models(200)
    lead = sign * ((a >= 0.5) * 1 - (b >= 0.5))[y == 1]
    wanted = stats.binomtest(2 * (lead > 0).sum(), 2 * (lead != 0).sum(), alternative=alternative).pvalue
    test = rs.compare(y, a, b, metric, method="mcnemar", alternative=alternative, counts=[2] * 200)
    assert test.p_value == pytest.approx(wanted)


@pytest.mark.parametrize(
    ("metric", "method"),
    [
        ("roc_auc", "permutation"),
        ("accuracy", "mcnemar"),
        ("f1", "bootstrap"),
        ("log_loss", "permutation"),
        ("mcc", "permutation"),
    ],
)
def test_with_several_classes_the_methods_agree(metric, method):
    rng = np.random.default_rng(0)
    y = rng.integers(0, 3, 1500)
    a, b = (rng.normal(size=(1500, 3)) + np.eye(3)[y] for _ in range(2))
    default, other = (rs.compare(y, a, b, metric, method=m, score_type="logit", rng=0) for m in ("auto", method))
    assert other.p_value == pytest.approx(default.p_value, abs=0.05)


@pytest.mark.parametrize("clustered", [False, True])
@pytest.mark.parametrize(
    ("metric", "method"),
    [("roc_auc", "auto"), ("roc_auc", "delong"), ("f1", "auto"), ("brier", "auto"), ("ks", "auto"), ("ece", "bca")],
)
def test_each_group_is_compared_as_if_alone(metric, method, clustered):
    data, by, units = two_models(600), np.arange(600) % 3, np.arange(600) // 6 if clustered else None
    found = rs.compare(*data, metric, method=method, by=by, cluster=units, rng=0)
    for group in found.groups:
        own = {"cluster": units[by == group]} if clustered else {}
        alone = rs.compare(*(array[by == group] for array in data), metric, method=method, rng=1, **own)
        assert_close(found.difference[group], alone.difference)
        slack = (0.5 if metric in ("ks", "ece") else 1e-6) * alone.std_error
        assert (found.low[group], found.high[group]) == pytest.approx((alone.low, alone.high), abs=slack)
    assert found.to_dict()["group"] == [0, 1, 2]
    assert pickle.loads(pickle.dumps(found)) == found


@pytest.mark.parametrize("metric", ["roc_auc", "brier"])
def test_the_joint_interval_follows_its_published_formula(metric):
    y, a, b = two_models(80)
    test, df = rs.compare(y, a, b, metric), (min(y.sum(), 80 - y.sum()) if metric == "roc_auc" else 80) - 1

    def own(scores, quantile):
        level = max(2 * stats.t.cdf(abs(quantile), df) - 1, 1e-9)
        found = rs.evaluate(y, scores, metric, confidence_level=level)[metric]
        return found.high if quantile > 0 else found.low

    of_a, of_b = (rs.evaluate(y, s, metric, confidence_level=0.95)[metric].std_error for s in (a, b))
    lag, t = np.arccos((of_a**2 + of_b**2 - test.std_error**2) / (2 * of_a * of_b)), stats.t.ppf(0.975, 2 * df)
    gaps = [own(a, t * np.cos(angle)) - own(b, t * np.cos(angle - lag)) for angle in np.linspace(0, 2 * np.pi, 100)]
    gaps.append(test.difference - np.sign(test.difference) * t * test.std_error)
    assert (test.low, test.high) == pytest.approx((min(gaps), max(gaps)), abs=0.01 * (test.high - test.low))


def test_a_difference_of_skewed_losses_is_no_clearer_than_wald_finds_it():
    rng = np.random.default_rng(0)
    y, by = rng.random(20_000) < 0.1, np.arange(20_000) // 100
    a, b = expit(rng.normal(size=20_000) + rng.normal(size=(2, 20_000)) + 3 * y - 3)
    found = rs.compare(y, a, b, "log_loss", by=by)
    assert (np.abs(found.statistic) <= np.abs(found.difference) / found.std_error + 1e-9).all()


def test_the_pixels_of_an_image_vary_together():
    (y, a, b), images = two_models(240), np.arange(240) // 12
    table = {"y": y.reshape(20, 3, 4), "a": a.reshape(20, 3, 4), "b": b.reshape(20, 3, 4)}
    assert rs.compare("y", "a", "b", data=table, task="binary") == rs.compare(y, a, b, cluster=images)
    assert rs.reclassification(*table.values(), task="binary") == rs.reclassification(y, a, b, cluster=images)


@pytest.mark.parametrize("average", ["macro", "micro", "samples"])
@pytest.mark.parametrize("metric", ["roc_auc", "f1"])
def test_multilabel_models(metric, average):
    y, a, b = (array.reshape(400, 5) for array in two_models(2000))
    options = {"task": "multilabel", "average": average, "undefined": "skip"}
    analytic, drawn = (rs.compare(y, a, b, metric, method=m, rng=0, **options) for m in ("auto", "bootstrap"))
    assert_close(analytic.difference, -np.diff(rs.evaluate(y, {"a": a, "b": b}, metric, **options)[metric].value)[0])
    assert analytic.std_error == pytest.approx(drawn.std_error, rel=0.08)
    with pytest.raises(ValueError, match="not for multilabel"):
        rs.compare(y, a, b, metric, method="permutation", **options)


def test_mcnemar_by_group():
    data, by = two_models(200), np.arange(200) % 2
    alone = [rs.compare(*(array[by == g] for array in data), "accuracy", method="mcnemar").p_value for g in (0, 1)]
    assert_close(rs.compare(*data, "accuracy", method="mcnemar", by=by).p_value, alone)


def test_the_means_over_groups_are_compared_a_little_more_cautiously_than_by_a_paired_t_test():
    (y, a, b), by = two_models(400, noise=0.04), np.arange(400) % 40
    of_a, of_b = (quietly(rs.evaluate, y, s, "roc_auc", by=by)["roc_auc"].value for s in (a, b))
    wanted = stats.ttest_rel(of_a, of_b, nan_policy="omit")
    by_group = quietly(rs.compare, y, a, b, by=by, confidence_level=None)
    test = by_group.mean("uniform")
    assert (test.difference / test.std_error, test.df) == pytest.approx((wanted.statistic, wanted.df))
    assert wanted.pvalue - 1e-12 <= test.p_value < wanted.pvalue + 0.05
    assert test.value_a == pytest.approx(rs.group_auc_score(y, a, by))
    edge = by_group.mean("uniform", confidence_level=1 - test.p_value)
    assert min(abs(edge.low), abs(edge.high)) < 1e-9


def test_a_mean_over_skewed_groups_reaches_further_on_their_long_side():
    errors, by = np.repeat([0, 0, 0, 1, 1, 2, 9], 20) > np.tile(np.arange(20), 7), np.arange(140) // 20
    mean = rs.evaluate(np.ones(140, int), ~errors, "accuracy", by=by).mean()["accuracy"]
    values = 1 - errors.reshape(7, 20).mean(axis=1)
    t, skewness = (mean.value - mean.low) / stats.sem(values), stats.skew(values) / 7**0.5
    assert t + skewness * t**2 / 3 + skewness**2 * t**3 / 27 + skewness / 6 == pytest.approx(stats.t.ppf(0.975, 6))


def test_groups_that_share_clusters_have_no_mean():
    (y, a, b), rows = two_models(120), np.arange(120)
    spanning = {"by": rows % 3, "cluster": rows // 2}
    for result in (rs.evaluate(y, a, "roc_auc", **spanning), rs.compare(y, a, b, **spanning)):
        with pytest.raises(ValueError, match="pass folds="):
            result.mean()
    nested = rs.evaluate(y, a, "roc_auc", by=rows // 20, cluster=rows // 2).mean()["roc_auc"]
    assert nested.low < nested.value < nested.high


@pytest.mark.parametrize(("metric", "method"), [("roc_auc", "auto"), ("roc_auc", "delong"), ("brier", "percentile")])
def test_a_margin_at_the_end_of_the_interval_has_half_its_tail(metric, method):
    (y, better, worse), options = two_models(300), {"method": method, "rng": 0}
    plain = rs.compare(y, worse, better, metric, **options)
    margin = -plain.low if metric == "roc_auc" else plain.high
    at, wider = (rs.compare(y, worse, better, metric, margin=m, **options) for m in (margin, 2 * margin))
    assert at.p_value == pytest.approx(0.025, abs=0.001)
    assert wider.p_value < 0.01
    assert (at.low, at.alternative) == (plain.low, "greater" if metric == "roc_auc" else "less")


@pytest.mark.parametrize(("metric", "sharpen"), [("ks", None), ("ece", 2.5), ("miscalibration", 2.5)])
def test_a_clear_gap_in_a_kinked_metric_is_found(metric, sharpen):
    rng, found = np.random.default_rng(0), []
    for _ in range(20):
        logits = rng.normal(0, 1.5, 1500)
        other = logits + rng.normal(0, 0.8, 1500) if sharpen is None else logits * sharpen
        y = rng.random(1500) < expit(logits)
        found.append(rs.compare(y, expit(logits), expit(other), metric, n_resamples=100, rng=rng).p_value < 0.05)
    assert np.mean(found) >= 0.7


def test_a_function_is_compared_as_the_named_metric_is():
    def brier(y_true, y_score, sample_weight):
        return np.average((y_true - y_score) ** 2, weights=sample_weight)

    own, named = (rs.compare(*two_models(80), m, method="bca", n_resamples=200, rng=0) for m in (brier, "brier"))
    assert (own.difference, own.low, own.p_value) == pytest.approx((named.difference, named.low, named.p_value))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "mcnemar"}, "which rows two models get right"),
        ({"method": "mcnemar", "metric": "accuracy", "sample_weight": np.ones(20)}, "would ignore"),
        ({"method": "delong", "metric": "f1"}, "is for the AUC"),
        ({"margin": 0.1, "metric": "calibration_slope"}, "better direction"),
        ({"margin": -0.1}, "margin must be in"),
        ({"margin": 0.1, "method": "permutation"}, "takes no margin"),
        ({"margin": 0.1, "alternative": "less"}, "Leave alternative out"),
        ({"cluster": np.zeros(20)}, "two clusters"),
        ({"alternative": "bigger"}, "alternative must be one of"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(ValueError, match=message):
        rs.compare(*two_models(20), **options)


@pytest.mark.parametrize("method", METHODS)
def test_one_class_gives_nan_and_one_warning(method):
    with pytest.warns(rs.UndefinedMetricWarning, match="no positives") as caught:
        test = rs.compare([0, 0, 0], [1, 2, 3], [3, 2, 1], method=method, n_resamples=20)
    assert np.isnan([test.difference, test.low, test.p_value]).all()
    assert len(caught) == 1


def test_independent_estimates_need_intervals():
    y, s = simulated(50)
    with pytest.raises(ValueError, match="estimate_b must have an interval"):
        rs.compare_independent(rs.delong(y, s), rs.evaluate(y, s)["roc_auc"])
    with pytest.raises(TypeError, match="estimate_a must be a single Estimate"):
        rs.compare_independent(0.7, rs.delong(y, s))


@pytest.mark.parametrize(
    "estimate",
    [
        lambda y, s, units: rs.delong(y, s, cluster=units),
        lambda y, s, units: rs.bootstrap(y, s, "brier", cluster=units, n_resamples=50, rng=0),
        lambda y, s, units: rs.evaluate(y, s, "brier", by=units).mean()["brier"],
    ],
)
def test_independent_estimates_take_their_degrees_of_freedom_from_clusters_or_groups(estimate):
    one = estimate(*simulated(200), np.arange(200) % 4)
    assert rs.compare_independent(one, one, method="welch").df == pytest.approx(6)


def test_groups_that_all_agree_give_their_mean_no_interval():
    mean = rs.evaluate([0, 1] * 3, [1, 2] * 3, "roc_auc", by=[0, 0, 1, 1, 2, 2]).mean()["roc_auc"]
    assert mean.value == 1
    assert np.isnan([mean.low, mean.high]).all()


def test_perfect_separation_is_no_proof_against_an_independent_sample():
    perfect, other = rs.delong([0, 0, 1, 1], [1, 2, 3, 4]), rs.delong([0, 0, 1, 1], [4, 3, 2, 1])
    with pytest.warns(rs.UndefinedMetricWarning, match="both are zero"):
        assert np.isnan(rs.compare_independent(perfect, other, method="welch").p_value)
    assert rs.compare_independent(perfect, other).p_value > 0.01


def test_independent_proportions_get_newcombes_interval():
    def share(right, of):
        found = rs.evaluate(
            [1, 1], [1, 0], "recall", counts=[right, of - right], confidence_level=0.95, method="wilson"
        )
        return found["recall"]

    test = rs.compare_independent(share(56, 70), share(48, 80))
    assert (test.low, test.high) == pytest.approx((0.0524, 0.3339), abs=5e-5)
    assert rs.compare_independent(share(15, 15), share(170, 200)).p_value == pytest.approx(0.14, abs=0.03)


def test_the_table_of_who_moved():
    y, new, old = [1, 1, 1, 1, 0, 0], [0.2, 0.6, 0.1, 0.7, 0.1, 0.3], [0.1, 0.3, 0.3, 0.6, 0.6, 0.4]
    moved = rs.reclassification(y, new, old, cutoffs=[0.2, 0.5])
    assert moved.table.tolist() == [[[0, 0, 0], [0, 1, 0], [1, 0, 0]], [[0, 1, 0], [1, 0, 1], [0, 0, 1]]]
    assert (moved.nri_events.value, moved.nri_nonevents.value, moved.nri.value) == pytest.approx((0.25, 0.5, 0.75))
    assert moved.idi.value == pytest.approx(0.3 / 4 + 0.6 / 2)
    assert "old >= 0.5" in repr(moved)
    assert pickle.loads(pickle.dumps(moved)) == moved


@pytest.mark.parametrize("cutoffs", [None, [0.25, 0.4]])
def test_reclassification_reads_counts_logits_and_the_other_class(cutoffs):
    (y, new, old), times = two_models(100), np.arange(100) % 3

    def figures(*data, **options):
        columns = rs.reclassification(*data, cutoffs=cutoffs, **options).to_dict()
        return [columns[name] for name in ("value", "low", "high", "std_error", "n")]

    wanted = figures(*(array.repeat(times) for array in (y, new, old)))
    assert_close(figures(y, 1 - new, 1 - old, counts=times, higher_is_positive=False), wanted, 1e-9)
    assert_close(
        figures(y, *np.log([new / (1 - new), old / (1 - old)]), counts=times, score_type="logit"), wanted, 1e-9
    )


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
@pytest.mark.parametrize("higher", [True, False])
def test_a_risk_equal_to_a_cutoff_is_in_the_higher_category(dtype, higher):
    steps = np.arange(1, 20).repeat(2)
    scores, cutoffs = ((steps if higher else 20 - steps) / 20).astype(dtype), (steps[::2] / 20).tolist()
    moved = quietly(rs.reclassification, [0, 1] * 19, scores, scores, cutoffs=cutoffs, higher_is_positive=higher)
    assert moved.table[1].diagonal().tolist() == [0] + [1] * 19
    assert moved.cutoffs.tolist() == cutoffs


def test_cutoffs_are_not_rounded_to_the_precision_of_logits():
    logits = np.float16([0.848] * 4)  # a risk of 0.70016, and 0.7 in float16 is 0.70020
    moved = quietly(rs.reclassification, [0, 0, 1, 1], logits, logits.astype(float), cutoffs=[0.7], score_type="logit")
    assert moved.table[:, 1, 1].tolist() == [2, 2]


@pytest.mark.parametrize("cutoffs", [[], [np.nan]])
def test_bad_cutoffs_are_named(cutoffs):
    with pytest.raises(ValueError, match=r"^cutoffs must"):
        rs.reclassification(*two_models(20), cutoffs=cutoffs)


def test_copies_in_a_cluster_add_no_precision():
    data = two_models(100)
    copied = rs.reclassification(*(array.repeat(3) for array in data), cluster=np.arange(300) // 3)
    assert_close(copied.to_dict()["std_error"], rs.reclassification(*data).to_dict()["std_error"])


def test_nobody_moving_still_leaves_doubt():
    y, s = simulated(40)
    with pytest.warns(rs.UndefinedMetricWarning, match="interval of the IDI"):
        moved = rs.reclassification(y, s, s, cutoffs=[0.5])
    nri = moved.nri
    assert np.isnan(moved.idi.low)
    assert nri.low < -0.1 < nri.value == 0 < 0.1 < nri.high


def test_reclassification_refuses_what_is_no_risk():
    with pytest.raises(ValueError, match="new_score needs probabilities"):
        rs.reclassification([0, 1], [1.5, 2], [0.1, 0.2])
    with pytest.raises(ValueError, match="rising risks"):
        rs.reclassification([0, 1], [0.1, 0.2], [0.1, 0.2], cutoffs=[5, 20])


def test_power_and_sample_size_are_inverses():
    size = rs.auc_sample_size(0.3, 0.85, negatives_per_positive=3, alternative="less")
    assert rs.auc_power(0.3, *size, alternative="less") == pytest.approx(0.85)
    assert rs.auc_power(0.3, *size, alternative="greater") < 0.001
    with pytest.raises(ValueError, match="must differ"):
        rs.auc_sample_size(0.5)


@pytest.mark.parametrize("kind", ["logit", "several logits", "float32", "float32 and float64"])
def test_permutations_test_the_log_loss_that_is_reported(kind):
    rng = np.random.default_rng(0)
    y, (a, b) = np.arange(30) % 2, rng.random((2, 30), np.float32)
    if kind == "several logits":
        y, (a, b) = np.arange(30) % 3, rng.random((2, 30, 3))
    b = b.astype(np.float64) if "float64" in kind else b
    a.flat[0] = 1 if "float32" in kind else 300 if kind == "logit" else -300  # a confident mistake
    score_type = "probability" if "float32" in kind else "logit"
    found = rs.compare(y, a, b, "log_loss", method="permutation", score_type=score_type, n_resamples=20, rng=0)
    assert found.statistic == pytest.approx(found.difference)


def test_the_same_difference_in_every_group_is_not_certainty():
    by_group = rs.compare([0, 1, 0, 1], [1, 2, 1, 2], [2, 1, 2, 1], by=[0, 0, 1, 1], confidence_level=None)
    with pytest.warns(rs.UndefinedMetricWarning, match="same difference"):
        found = by_group.mean()
    assert found.difference == 1
    assert np.isnan([found.low, found.high, found.p_value]).all()


def test_an_infinite_loss_is_given_as_the_reason_for_no_interval():
    y, logits = [0, 0, 1, 1], np.array([np.inf, -1, 1, 2])
    with pytest.warns(rs.UndefinedMetricWarning, match="value is infinite"):
        rs.compare(y, logits, logits.clip(max=3), "log_loss", score_type="logit")
    with pytest.warns(rs.UndefinedMetricWarning, match="value is infinite"):
        rs.evaluate(y, logits, "log_loss", score_type="logit", confidence_level=0.95)

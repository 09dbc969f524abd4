"""The default intervals, and the analytic variances behind them."""

import pickle

import numpy as np
import pytest
from hypothesis import assume, example, given
from hypothesis import strategies as st
from scipy import stats

import rocsweep as rs
from rocsweep.inference.estimation import estimate
from rocsweep.inference.settings import Settings
from rocsweep.inference.variance import Variances
from tests.naive import ranking
from tests.naive.uncertainty import auc_variance
from tests.support.catalogue import EVERY_METRIC, is_fitted, of_kind, values
from tests.support.checks import assert_close, quietly
from tests.support.engines import engine_of
from tests.support.paths import tuned
from tests.support.strategies import EVERY_DTYPE, Sample, samples, simulated

ANALYTIC = [metric for metric in EVERY_METRIC if "tally" not in metric.needs]


def report(y, s, metrics, **options):
    return quietly(rs.evaluate, y, s, metrics, **{"confidence_level": 0.95, "n_resamples": 100, "rng": 0} | options)


def figures(estimate):
    return np.array([estimate.value, estimate.low, estimate.high, estimate.std_error], float)


@given(samples(EVERY_DTYPE), st.booleans(), st.booleans())
def test_delong_against_all_pairs(path, sample, clustered, higher):
    kept = slice(None) if sample.w is None else sample.w > 0
    cluster = np.arange(len(sample.y)) % 4 if clustered else None
    y, s, w, keys = (None if array is None else array[kept] for array in (*sample, cluster))
    assume(0 < y.sum() < len(y) and (keys is None or len(set(keys)) > 1))
    options = {"cluster": cluster, "higher_is_positive": higher, "score_type": "score"}
    auc = quietly(rs.delong, *sample[:2], sample_weight=sample.w, **options)
    exact = ranking.roc_auc(ranking.rows(y, s, w))
    assert_close([auc.value, auc.std_error**2], [exact if higher else 1 - exact, auc_variance(y, s, w, keys)])
    assert 0 <= auc.low <= auc.value <= auc.high <= 1


@given(samples(probabilities=True), st.booleans(), st.booleans(), st.booleans())
def test_the_moments_of_a_summary_give_the_variances_of_the_rows(path, sample, higher, stratified, grouped):
    by = np.arange(len(sample.y)) % 2 if grouped else None
    engine = engine_of(*sample[:2], sample_weight=sample.w, by=by, higher_is_positive=higher)
    metrics, variances = [m for m in ANALYTIC if m.needs != {"cells"}], Variances(engine, stratified)
    for one in quietly(estimate, engine, metrics, Settings(0.9, stratified=stratified)).measured:
        by_row = variances.of_influences(one.overall, variances.influences(one.overall))
        defined = np.isfinite(one.overall.value)
        assert_close(variances.of(one.overall)[defined], by_row[defined], 1e-9)


@pytest.mark.parametrize("average", [None, "macro", "weighted", "micro"])
def test_influences_are_the_slopes_of_the_values(average):
    rng = np.random.default_rng(0)
    y, s = (rng.integers(0, 3, 60), rng.dirichlet([1, 1, 1], 60)) if average else simulated(60)
    s, w, options = s.round(2), rng.uniform(0.5, 2, 60), {"average": average or "macro"}
    metrics = [m for m in ANALYTIC if m.name != "mann_whitney_u" and not (average and m.definition.uses_risk)]
    move = rng.normal(size=60) * w
    move -= w * move.sum() / w.sum()
    up, down = (values(y, s, metrics, sample_weight=w + side * 1e-6 * move, **options) for side in (1, -1))
    engine = engine_of(y, s, sample_weight=w, **options)
    for one in estimate(engine, metrics, Settings(0.95)).measured:
        (influence,), slope = Variances(engine).influences(one.overall), (up[one.metric] - down[one.metric]) / 2e-6
        assert influence @ move == pytest.approx(slope, rel=1e-4, abs=1e-7), one.metric


@pytest.mark.parametrize("design", ["plain", "sample_weight", "counts", "cluster", "stratified"])
def test_large_samples_agree_with_the_percentile_bootstrap(design):
    y, s = simulated(6000)
    extra = np.argsort(np.argsort(s)) // 3 if design == "cluster" else np.arange(6000) % 5 + 1
    options = {} if design == "plain" else {design: design == "stratified" or extra}
    metrics = [metric for metric in ANALYTIC if metric.name != "mann_whitney_u"]
    if design == "sample_weight":  # the default takes the total weight as given, and resampling does not
        metrics = [metric for metric in metrics if not metric.definition.scales_with_n]
    ours, drawn = (report(y, s, metrics, method=m, n_resamples=4000, **options) for m in ("auto", "percentile"))
    for metric in metrics:
        error = drawn[metric].std_error
        assert ours[metric].std_error == pytest.approx(error, rel=0.05, abs=1e-9), metric
        if error > 1e-9:  # stratified replicates all have the same prevalence
            assert figures(ours[metric]) == pytest.approx(figures(drawn[metric]), abs=0.25 * error), metric


@given(samples(probabilities=True, max_size=12), st.booleans())
@example(Sample(np.array([0, 1, 0, 1]), np.full(4, 0.35), None), True)
def test_every_default_interval_holds_its_value_within_the_range(sample, clustered):
    cluster = np.arange(len(sample.y)) // 2 if clustered else None
    assume(not clustered or len(set(cluster if sample.w is None else cluster[sample.w > 0])) > 1)
    found = report(*sample[:2], EVERY_METRIC, sample_weight=sample.w, cluster=cluster)
    for metric in EVERY_METRIC:
        (value, low, high, _), (least, most) = figures(found[metric]), metric.definition.range
        if np.isnan(value):
            assert np.isnan([low, high]).all() or (metric.definition.interval.ratio and 0 <= low < high), metric
        elif value < 1e100 and not is_fitted(metric):  # a square may overflow, and a fit may fail
            assert least - 1e-9 <= low <= value + 1e-9, metric
            assert value - 1e-9 <= high <= most + 1e-9, metric


@pytest.mark.parametrize("options", [{}, {"sample_weight": [1, 2] * 10}, {"cluster": np.arange(20) % 7}])
def test_no_errors_give_no_zero_width(options):
    y = np.repeat([0, 1], 10)
    found = report(y, y * 0.9 + np.arange(20) / 200, EVERY_METRIC, **options)
    for metric in set(EVERY_METRIC) - {rs.metric("top_k_accuracy", k=2)}:  # which two classes make certain
        assert np.isnan(found[metric].value) or found[metric].high - found[metric].low > 0.01, metric


@pytest.mark.parametrize("function", [rs.delong, rs.bootstrap])
def test_perfect_separation_reaches_well_below_one(function):
    auc = function([0, 0, 1, 1], [1, 2, 3, 4])
    assert auc.low < 0.5
    assert auc.value == auc.high == 1


def test_a_pure_bin_has_uncertainty():
    recall = report([1] * 5, [1] * 5, "recall", method="clopper_pearson")["recall"]
    assert (recall.low, recall.high) == pytest.approx((0.025**0.2, 1))


def test_huge_counts_give_a_narrow_finite_interval():
    data = {"y_true": [1, 1, 0, 0], "y_score": [1.0, 0, 1, 0], "counts": np.array([3, 1, 1, 3]) * 10**12}
    for found in (rs.delong(**data), rs.bootstrap(**data), rs.bootstrap(**data, metric="f1", method="bca")):
        assert 0.75 - 1e-6 < found.low < found.value == 0.75 < found.high < 0.75 + 1e-6


def test_counts_are_repeated_rows_and_weights_have_no_scale():
    (y, s), times = simulated(80), np.arange(80) % 4
    counted, repeated = report(y, s, ANALYTIC, counts=times), report(y.repeat(times), s.repeat(times), ANALYTIC)
    scaled = [report(y, s, ANALYTIC, sample_weight=times * scale) for scale in (1, 1e-97, 1e97)]
    for metric in ANALYTIC:
        assert_close(figures(counted[metric]), figures(repeated[metric]), 1e-8)
        for other in scaled[1:] * (not metric.definition.scales_with_n):
            assert_close(figures(other[metric]), figures(scaled[0][metric]), 1e-6)


@pytest.mark.parametrize("extra", [None, "sample_weight", "counts", "cluster"])
def test_each_group_is_a_sample_of_its_own(extra):
    (y, s), by, values = simulated(150), np.arange(150) % 3, np.arange(150) % 13 + 1
    together = report(y, s, ANALYTIC, by=by, **{extra: values} if extra else {})
    alone = report(y[by == 1], s[by == 1], ANALYTIC, **{extra: values[by == 1]} if extra else {})
    for metric in ANALYTIC:
        assert_close(figures(together[metric])[:, 1], figures(alone[metric]), 1e-7)


@pytest.mark.parametrize("method", ["auto", "wilson"])
def test_each_class_is_itself_against_the_rest(method):
    rng = np.random.default_rng(0)
    y, p = rng.integers(0, 3, 90), rng.dirichlet([1, 1, 1], 90)
    several = report(y, p, "accuracy", method=method, by=np.arange(90) % 2)
    alone = report(y[::2] == 2, p[::2].argmax(axis=1) == 2, "accuracy", method=method)
    assert_close(figures(several.per_class["accuracy"])[:, 0, 2], figures(alone["accuracy"]))
    wilson = stats.binomtest((y == p.argmax(axis=1))[::2].sum(), 45).proportion_ci(method="wilson")
    assert figures(several["accuracy"])[1:3, 0] == pytest.approx(tuple(wilson), abs=0.012 if method == "auto" else 1e-9)


@pytest.mark.parametrize("cells", [[6, 2, 9, 983], [0.5, 0.3, 14.5, 985], [14, 1, 1, 14], [60, 40, 40, 60]])
def test_threshold_metrics_cover_what_they_claim(cells):
    metrics, size, draws = of_kind("threshold"), round(sum(cells)), 2000
    counts = np.random.default_rng(0).multinomial(size, np.array(cells) / sum(cells), draws)
    y, s = [1, 0, 1, 0], [0.9, 0.9, 0.1, 0.1]
    found = report(y * draws, s * draws, metrics, counts=counts.ravel(), by=np.arange(draws).repeat(4))
    for metric, truth in values(y, s, metrics, sample_weight=cells).items():
        value, low, high, _ = figures(found[metric])
        assert ((low <= truth) & (truth <= high))[~np.isnan(value)].mean() > 0.92, metric  # 93%, less the error


def test_a_weighted_count_is_its_share_of_the_total():
    w = np.arange(100) % 5 + 0.5
    found = report(*simulated(100), ["flagged", "flagged_rate"], sample_weight=w)
    assert_close(figures(found["flagged"]), w.sum() * figures(found["flagged_rate"]), 1e-7)


def test_the_method_says_what_was_done():
    y, s = simulated(200)
    found = report(y, s, ["roc_auc", "brier", "mcc", "eer"])
    assert [one.method for one in found.values()] == ["placement score", "delta score", "propimp", "bootstrap score"]
    assert_close(figures(found["roc_auc"]), figures(rs.delong(y, s)))
    assert rs.delong(y, s, interval="wald") == report(y, s, "roc_auc", method="delong")["roc_auc"]
    assert [rs.bootstrap(y, s, "mcc", counts=[n] * 200).method for n in (1, 999)] == ["propimp", "bootstrap score"]
    assert pickle.loads(pickle.dumps(found)) == found


def test_one_positive_has_no_standard_error_and_says_why():
    with pytest.warns(rs.UndefinedMetricWarning, match="only one observation"):
        auc = rs.delong([0, 0, 1, 0], [1, 2, 3, 4])
    assert np.isnan(auc.std_error)
    assert auc.high - auc.low > 0.9


def test_a_group_in_one_cluster_has_no_interval_and_says_why():
    (y, s), rows = simulated(60), np.arange(60)
    with pytest.warns(rs.UndefinedMetricWarning, match="one cluster"):
        auc = rs.evaluate(y, s, "roc_auc", by=rows < 30, cluster=np.minimum(rows, 30), confidence_level=0.95)["roc_auc"]
    assert np.isnan(auc.low).tolist() == [True, False]


@pytest.mark.parametrize(
    ("metric", "options", "message"),
    [
        ("roc_auc", {"cluster": [7] * 4}, "at least two clusters"),
        ("roc_auc", {"confidence_level": 95}, "confidence_level must be in"),
        ("roc_auc", {"counts": [1, 1.5, 1, 1]}, "counts must"),
        ("roc_auc", {"method": "wilson"}, "plain proportions"),
        (rs.metric("precision", prevalence=0.1), {"method": "wilson"}, "plain proportions"),
        ("f1", {"method": "delong"}, "is for the AUC"),
        ("recall", {"method": "wilson", "sample_weight": [1, 2, 1, 1]}, "would ignore sample_weight"),
        ("recall", {"method": "clopper_pearson", "cluster": [1, 2, 1, 1]}, "would ignore cluster"),
        ("roc_auc", {"stratified": True, "cluster": [1, 2, 1, 2]}, "more than one class"),
        (lambda y, s, sample_weight: 1, {"method": "delong"}, "does not fit"),
    ],
)
def test_refusals(metric, options, message):
    with pytest.raises(ValueError, match=message):
        rs.bootstrap([0, 0, 1, 1], [0.1, 0.6, 0.4, 0.8], metric, **options)


@pytest.mark.parametrize("extra", [None, "sample_weight", "cluster", "by"])
@pytest.mark.parametrize("task", ["multiclass", "multilabel"])
def test_each_column_has_the_interval_that_it_has_alone(task, extra):
    rng, metrics = np.random.default_rng(0), [m for m in EVERY_METRIC if m.definition.interval.model]
    p = rng.dirichlet([1, 1, 1], 150)
    y = (
        (rng.random(p.shape) < p).astype(int)
        if task == "multilabel"
        else (rng.gumbel(size=p.shape) + np.log(p)).argmax(1)
    )
    kept, truth = np.ones(150, bool), y[:, 1] if task == "multilabel" else y == 1
    if task == "multilabel":
        y[:20, 1], kept[:20] = -100, False
    values = np.arange(150) % (2 if extra == "by" else 17) + 1
    together = report(y, p, metrics, task=task, ignore_label=-100, **{extra: values} if extra else {})
    alone = report(truth[kept], p[kept, 1], metrics, **{extra: values[kept]} if extra else {})
    for metric in metrics:
        assert_close(figures(together.per_class[metric])[:3, ..., 1], figures(alone[metric])[:3], 1e-7)


@pytest.mark.parametrize("name", ["roc_auc", "average_precision", "recall"])
def test_a_skipped_label_does_not_widen_the_average(name):
    rng = np.random.default_rng(0)
    p = rng.random((300, 3))
    y = (rng.random(p.shape) < p) * [1, 1, 0]
    skipped, without = (report(y[:, :k], p[:, :k], name, task="multilabel", undefined="skip")[name] for k in (3, 2))
    assert_close(figures(skipped), figures(without), 1e-6)


@pytest.mark.parametrize("extra", [None, "sample_weight", "counts", "cluster"])
@pytest.mark.parametrize("higher", [True, False])
def test_searching_rare_classes_gives_what_sorting_them_does(extra, higher):
    rng, metrics = np.random.default_rng(0), ["roc_auc", "average_precision"]
    y = rng.integers(0, 5, 200)
    s = (rng.normal(size=(200, 5)) + np.eye(5)[y]).round(1)
    options = {"score_type": "score", "higher_is_positive": higher} | ({extra: y + np.arange(200) % 9} if extra else {})
    by_sorting = report(y, s, metrics, **options)
    with tuned(RARE_CLASS_RATIO=1):
        by_searching = report(y, s, metrics, **options)
    for name in metrics:
        assert_close(figures(by_searching[name]), figures(by_sorting[name]), 1e-9)
        assert_close(figures(by_searching.per_class[name]), figures(by_sorting.per_class[name]), 1e-9)

"""The replicates: exact for given draws, and distributed as a naive bootstrap's."""

import os
import signal
import threading
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import rocsweep as rs
from rocsweep.inference.resampling.draws import Draw
from rocsweep.inference.resampling.resampler import Resampler
from rocsweep.inference.settings import read_settings
from tests.naive import catalogue as naive
from tests.naive.ranking import rows
from tests.naive.uncertainty import resampled_rows
from tests.support.catalogue import EVERY_METRIC, assert_same_values, is_fitted, values
from tests.support.engines import engine_of
from tests.support.paths import tuned
from tests.support.strategies import samples, simulated

UNFITTED = [metric for metric in EVERY_METRIC if not is_fitted(metric)]


def _under_draws(engine, metrics, times):
    resampler = Resampler.of(engine.dataset, read_settings(0.95, "auto", 2, False, 0, False))
    return resampler.statistic(engine, metrics)(Draw.of_matrix(times, sized=True))


@given(samples(probabilities=True, whole=True, max_size=10), st.integers(0, 99), st.booleans())
def test_given_draws_give_the_naive_value(path, sample, seed, clustered):
    rng = np.random.default_rng(seed)
    y, s, w = (None if a is None else a[slice(None) if sample.w is None else sample.w > 0] for a in sample)
    units = np.unique(rng.integers(0, 4, len(y)), return_inverse=True)[1] if clustered else np.arange(len(y))
    times = rng.integers(0, 3, (units.max() + 1, 2), np.uint8)
    times[0] += 1
    found = _under_draws(engine_of(y, s, sample_weight=w, cluster=units if clustered else None), UNFITTED, times)
    for lane in range(2):
        data = rows(y, s, times[units, lane] * (1 if w is None else w))
        exact = {m: naive.value(m.name, data, 0.5, **dict(m.parameters)) for m in UNFITTED}
        assert_same_values(dict(zip(UNFITTED, found[:, lane], strict=True)), exact)


@pytest.mark.parametrize("average", ["macro", "weighted", "micro"])
def test_given_draws_equal_repeated_rows_with_several_classes(average):
    rng = np.random.default_rng(0)
    y, p, times = rng.integers(0, 3, 40), rng.dirichlet([1, 1, 1], 40), rng.integers(0, 3, (40, 1), np.uint8)
    metrics = [metric for metric in EVERY_METRIC if not metric.definition.uses_risk]
    found = _under_draws(engine_of(y, p, average=average), metrics, times)[:, 0]
    repeated = values(y.repeat(times[:, 0]), p.repeat(times[:, 0], axis=0), metrics, average=average)
    assert_same_values(dict(zip(metrics, found, strict=True)), repeated)


@pytest.mark.parametrize("name", ["roc_auc", "average_precision", "f1", "brier"])
@pytest.mark.parametrize("design", ["plain", "stratified", "cluster", "counts", "weights", "poisson", "poisson counts"])
def test_replicates_are_distributed_as_the_naive_ones(name, design):
    rng, (y, s) = np.random.default_rng(1), simulated(600, positive_rate=0.2)
    counts = rng.integers(1, 4, 600) if "counts" in design else None
    weights = rng.exponential(size=600) if design == "weights" else None
    cluster = np.argsort(np.argsort(s)) // 6 if design == "cluster" else None
    with tuned(**{"POISSON_UNITS": 100} if "poisson" in design else {}):
        options = {"counts": counts, "sample_weight": weights, "cluster": cluster, "stratified": design == "stratified"}
        ours = rs.bootstrap(y, s, name, n_resamples=4000, rng=0, **options).replicates
    if counts is not None:
        y, s = y.repeat(counts), s.repeat(counts)
    units, strata = np.arange(len(y)) if cluster is None else cluster, y if design == "stratified" else None
    drawn = resampled_rows(rng, 1000, units, strata)
    copied, number = np.concatenate(drawn), np.repeat(np.arange(1000), list(map(len, drawn)))
    theirs = rs.evaluate(
        y[copied], s[copied], name, by=number, sample_weight=None if weights is None else weights[copied]
    )
    assert stats.ks_2samp(ours, theirs[name].value).pvalue > 0.001
    assert ours.std() == pytest.approx(theirs[name].value.std(), rel=0.08)


@pytest.mark.parametrize("size", [7, 256, 700])
def test_exact_draws_are_multinomial(size):
    seen = []
    y = np.arange(size) % 2
    rs.bootstrap(y, y, lambda *_, sample_weight: seen.append(sample_weight) or len(seen), method="normal", rng=0)
    times = np.array(seen[1:])
    assert (times.sum(axis=1) == size).all()
    assert stats.chisquare(times.sum(axis=0)).pvalue > 0.001
    assert times[:, : size // 2].sum(axis=1).var() == pytest.approx(size // 2 * (1 - size // 2 / size), rel=0.1)


@pytest.mark.parametrize("options", [{}, {"sample_weight": np.ones(20_000)}, {"cluster": np.arange(20_000)}])
def test_a_count_has_the_binomial_spread_under_poisson_weights(options):
    y, s = simulated(20_000, positive_rate=0.7)
    tp = rs.bootstrap(y, s, "tp", method="normal", n_resamples=4000, rng=0, **options)
    binomial = np.sqrt(tp.value * (1 - tp.value / len(y)))
    assert tp.std_error == pytest.approx(binomial, rel=0.04)
    assert rs.evaluate(y, s, "tp", confidence_level=0.95, **options)["tp"].std_error == pytest.approx(binomial, 1e-3)


@pytest.mark.parametrize("size", [200, 3000])
def test_bca_agrees_with_scipy(size):
    y, s = simulated(size, positive_rate=30 / size, separation=2)
    ours = rs.bootstrap(y, s, "log_loss", method="bca", n_resamples=10_000, rng=0)
    losses = -np.log(np.where(y, s, 1 - s))
    theirs = stats.bootstrap((losses,), np.mean, n_resamples=10_000, batch=500, random_state=0).confidence_interval
    assert (ours.low, ours.high) == pytest.approx(tuple(theirs), abs=0.15 * ours.std_error)


def test_the_classical_intervals_follow_their_definitions():
    y, s = simulated(80)
    found = {m: rs.bootstrap(y, s, method=m, confidence_level=0.9, rng=3) for m in ("percentile", "basic", "normal")}
    value, replicates = found["basic"].value, found["basic"].replicates
    quantiles, reach = np.quantile(replicates, [0.05, 0.95]), stats.norm.ppf(0.95) * replicates.std(ddof=1)
    wanted = {"percentile": quantiles, "basic": 2 * value - quantiles[::-1], "normal": [value - reach, value + reach]}
    for method, estimate in found.items():
        assert [estimate.low, estimate.high] == pytest.approx(wanted[method])
        assert estimate.method == method


def test_many_metrics_share_their_replicates():
    report = rs.evaluate(*simulated(300), ["roc_auc", "gini", "ks"], confidence_level=0.95, method="bca", rng=0)
    np.testing.assert_allclose(report["gini"].replicates, 2 * report["roc_auc"].replicates - 1, atol=1e-14)
    assert np.corrcoef(report["ks"].replicates, report["roc_auc"].replicates)[0, 1] > 0.7


@pytest.mark.parametrize("options", [{}, {"stratified": True}, {"method": "bca"}])
def test_the_bits_depend_on_the_seed_alone(options):
    y, s = simulated(12_000)
    try:
        results = []
        for count in (1, 3):
            rs.set_num_threads(count)
            results.append(rs.bootstrap(y, s, "average_precision", n_resamples=400, rng=5, **options))
    finally:
        rs.set_num_threads(None)
    assert results[0] == results[1] != rs.bootstrap(y, s, "average_precision", n_resamples=400, rng=6, **options)


def test_replicates_that_lose_the_rare_class_are_counted():
    auc = rs.bootstrap([0] * 12 + [1] + [0] * 7, np.arange(20.0), rng=0)
    assert auc.n_undefined == np.isnan(auc.replicates).sum() == pytest.approx(2000 * 0.95**20, rel=0.1)
    assert auc.low < auc.value < auc.high
    assert f"undefined in {auc.n_undefined}" in repr(auc)


def test_memory_does_not_grow_with_the_replicates():
    y, s = simulated(30_000)
    rs.bootstrap(y, s, n_resamples=2)
    tracemalloc.start()
    rs.bootstrap(y, s, n_resamples=10_000)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10e6  # a byte for each row and replicate would be 300 MB


def test_progress_is_silent_unless_it_is_watched_or_asked_for(capsys):
    rs.bootstrap(*simulated(100))
    assert capsys.readouterr() == ("", "")
    rs.bootstrap(*simulated(100), progress=True)
    assert "of 2,000 replicates" in capsys.readouterr().err


@pytest.mark.skipif(os.name == "nt", reason="a process cannot send itself Ctrl-C on Windows")
def test_ctrl_c_ends_a_long_run_early(capsys):
    y, s = simulated(300_000)
    rs.bootstrap(y, s, "ks", n_resamples=2)
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job starts out ignoring it
    try:
        threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
        with pytest.raises(KeyboardInterrupt):
            rs.bootstrap(y, s, "ks", n_resamples=20_000, progress=True)
    finally:
        signal.signal(signal.SIGINT, previous)
    assert "20,000 of 20,000" not in capsys.readouterr().err


def _brier(y_true, y_score, sample_weight):
    return np.average((y_true - y_score) ** 2, weights=sample_weight)


@pytest.mark.parametrize("extra", [None, "sample_weight", "counts", "cluster"])
def test_a_function_gets_the_replicates_of_the_named_metric(extra):
    y, s = simulated(90)
    options = {"method": "bca", "n_resamples": 200, "rng": 0} | ({extra: np.arange(90) % 9 + 1} if extra else {})
    own, named = rs.bootstrap(y, s, _brier, **options), rs.bootstrap(y, s, "brier", **options)
    np.testing.assert_allclose(own.replicates, named.replicates)
    assert (own.value, own.low, own.high, own.n) == pytest.approx((named.value, named.low, named.high, named.n))


def test_a_function_by_group_and_with_named_labels():
    y, s = simulated(90)
    found = rs.bootstrap(np.where(y, "ill", "well"), s, _brier, pos_label="ill", by=np.arange(90) % 2, n_resamples=50)
    assert found.value == pytest.approx([_brier(y[i::2], s[i::2], None) for i in (0, 1)])
    assert ((found.low < found.value) & (found.value < found.high)).all()


def test_a_function_that_never_varies_gets_no_default_interval():
    with pytest.warns(rs.UndefinedMetricWarning, match="hardly differ"):
        assert np.isnan(rs.bootstrap([0, 1] * 5, [0.0, 1.0] * 5, _brier, n_resamples=50).low)


def test_a_function_must_return_one_number():
    with pytest.raises(TypeError, match="one number"):
        rs.bootstrap([0, 1], [0.1, 0.9], lambda y, s, sample_weight: s)


@pytest.mark.parametrize("options", [{"higher_is_positive": False}, {"threshold": 0.2}])
def test_a_function_refuses_the_options_that_it_would_ignore(options):
    y, s = simulated(20)
    with pytest.raises(ValueError, match=f"would ignore {next(iter(options))}"):
        rs.bootstrap(y, s, _brier, **options)
    with pytest.raises(ValueError, match=f"would ignore {next(iter(options))}"):
        rs.compare(y, s, s / 2, _brier, **options)

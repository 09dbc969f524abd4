"""The quick routes of large bootstraps and permutation tests, against the general ones."""

import tracemalloc
from unittest import mock

import numpy as np
import pytest
from scipy import stats
from scipy.special import expit, logit

import rocsweep as rs
from rocsweep.inference.paired import permutation
from rocsweep.inference.resampling import draws
from rocsweep.inference.resampling.resampler import Resampler
from rocsweep.inference.resampling.units import Units
from rocsweep.inference.settings import read_settings
from rocsweep.sorting.spans import ResampledScores
from tests.support.catalogue import EVERY_METRIC, is_fitted
from tests.support.engines import engine_of
from tests.support.paths import tuned
from tests.support.strategies import simulated

ROWS = 30_000
OF_THE_TALLY = [metric for metric in EVERY_METRIC if "tally" in metric.needs] + [
    rs.metric("ndcg", k=20_000),
    rs.metric("recall_at_k", k=7777),
    rs.metric("lift", fraction=1),
    rs.metric("precision_at_recall", recall=0),
    rs.metric("specificity_at_sensitivity", sensitivity=1),
    rs.metric("sensitivity_at_specificity", specificity=0),
    rs.metric("ece", bins=50, strategy="quantile"),
]


def _samples():
    rng, (y, p) = np.random.default_rng(0), simulated(ROWS)
    return {
        "plain": (y, p, {}),
        "noise": (rng.permutation(y), p, {}),
        "nearly separated": (*simulated(ROWS, separation=6), {}),
        "separated": (y, (y + p) / 2, {}),
        "rare positives": (*simulated(ROWS, positive_rate=1e-4), {}),
        "rare negatives": (*simulated(ROWS, positive_rate=0.999), {}),
        "ties": (y, p.round(3).astype(np.float32), {}),
        "one long tie": (y, np.where(abs(p - 0.3) < 0.1, 0.3, p), {}),
        "certain": (y, np.clip(2 * p - 0.2, 0, 1), {}),
        "steep": (y, 0.5 + p / 1000, {}),
        "logits": (y, 30 * logit(p), {"score_type": "logit"}),
        "lower is positive": (y, 1 - p, {"higher_is_positive": False}),
        "weights": (y, p, {"sample_weight": rng.lognormal(0, 2, ROWS)}),
        "equal weights": (y, p, {"sample_weight": np.full(ROWS, 0.1)}),
        "huge weights": (y, p, {"sample_weight": rng.random(ROWS) * 1e49}),
        "counts": (y, p, {"counts": rng.integers(1, 300, ROWS)}),
        "few clusters": (y, p, {"cluster": rng.integers(0, 20, ROWS)}),
        "three classes": (rng.integers(0, 3, ROWS), rng.dirichlet([1, 1, 1], ROWS), {}),
    }


SAMPLES = _samples()


def _replicates(y, s, options, metrics=OF_THE_TALLY):
    engine = engine_of(y, s, **options)
    resampler = Resampler.of(engine.dataset, read_settings(0.95, "auto", 12, False, 0, False))
    return resampler.replicates(resampler.statistic(engine, metrics))


@pytest.mark.parametrize("name", SAMPLES)
def test_replicates_read_in_spans_equal_whole_ones(name):
    quick = _replicates(*SAMPLES[name])
    with tuned(SPANNED_ROWS=10**9):
        whole = _replicates(*SAMPLES[name])
    for metric, found, wanted in zip(OF_THE_TALLY, quick, whole, strict=True):
        tolerance = 1e-7 if is_fitted(metric) or metric.name in ("ndcg", "spiegelhalter_z") else 1e-12
        np.testing.assert_allclose(found, wanted, rtol=tolerance, atol=tolerance, err_msg=str(metric))


def test_a_metric_needs_no_shortcut():
    quick = _replicates(*SAMPLES["ties"])
    with mock.patch.object(ResampledScores, "measure", lambda self, formula, _: formula(self)):
        np.testing.assert_allclose(_replicates(*SAMPLES["ties"]), quick, rtol=1e-7, atol=1e-7)


def test_more_lanes_than_a_vector_holds():
    y, s, options = SAMPLES["few clusters"]
    found = rs.bootstrap(y, s, "pr_auc_trapezoid", n_resamples=600, rng=0, **options).replicates
    with tuned(SPANNED_ROWS=10**9):
        wanted = rs.bootstrap(y, s, "pr_auc_trapezoid", n_resamples=600, rng=0, **options).replicates
    np.testing.assert_allclose(found, wanted, rtol=1e-12)


@pytest.mark.parametrize("name", ["ks", "ndcg", "ece", "calibration_slope", "e90", "miscalibration"])
def test_memory_does_not_grow_with_rows_times_replicates(name):
    y, s = simulated(200_000)
    rs.bootstrap(y[:ROWS], s[:ROWS], name, n_resamples=2)
    tracemalloc.start()
    rs.bootstrap(y, s, name, n_resamples=128)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 100e6  # the replicates' tallies would take 400 MB


@pytest.mark.parametrize("sizes", [(10_000, 3), (65_536, 10_001), (65_537, 0, 131_075, 9999)])
def test_each_stratum_keeps_its_size(sizes):
    strata = np.random.default_rng(0).permutation(np.repeat(np.arange(len(sizes)), sizes))
    draw = draws.resampled(Units(len(strata), None, strata=strata), 0, 0, draws.LANES)
    times = draw.pool[draw.offsets(np.arange(len(strata)))[:, None] + np.arange(draw.lanes)]
    for stratum, size in enumerate(sizes):
        assert (times[strata == stratum].sum(axis=0) == size).all()


def test_large_strata_give_independent_replicates_with_the_right_variance():
    y, s = simulated(40_000)
    y, s = y[np.argsort(s)], np.sort(s)  # so that any pattern in the draws would line up with the scores
    found = rs.bootstrap(y, s, "brier", stratified=True, n_resamples=6400, rng=0)
    errors = (y - s) ** 2
    exact = np.sqrt(sum(errors[y == label].var() * np.sum(y == label) for label in (0, 1))) / len(y)
    standard = (found.replicates - found.value) / exact
    assert standard.std() == pytest.approx(1, abs=0.03)
    assert stats.kstest(standard, "norm").pvalue > 0.001
    assert standard.reshape(-1, draws.LANES).mean(axis=1).var() * draws.LANES == pytest.approx(1, abs=0.5)


@pytest.mark.parametrize("name", ["roc_auc", "gini", "mann_whitney_u"])
@pytest.mark.parametrize("extra", [None, "sample_weight", "cluster"])
@pytest.mark.parametrize("digits", [2, 15])
def test_permutations_summed_over_rows_equal_those_of_the_pairs(name, extra, digits):
    rng, (y, a) = np.random.default_rng(0), simulated(ROWS)
    options = {extra: rng.integers(1, ROWS, ROWS)} if extra else {}
    engines = [engine_of(y, s.round(digits), **options) for s in (a, expit(logit(a) + rng.normal(size=ROWS)))]
    arguments = *engines, rs.metric(name), read_settings(0.95, "auto", 20, False, 0, False)
    assert permutation.swap_effects(*arguments[:3]) is not None
    quick = np.append(*permutation.permuted_differences(*arguments))
    with mock.patch.object(permutation, "swap_effects", return_value=None):
        general = np.append(*permutation.permuted_differences(*arguments))
    np.testing.assert_allclose(quick, general, rtol=0, atol=1e-10 * abs(general[0]))

"""Intervals and comparisons

Bootstraps have 1,000 replicates. Slow peers are timed on fewer, and scaled up.
"""

from functools import partial

import numpy as np
import polars as pl
import rapidstats
from fairlearn.metrics import MetricFrame
from MLstatkit import Delong_test
from scipy import special, stats
from sklearn import metrics as sklearn

import rocsweep as rs
from bench import data
from bench.workload import Workload

REPLICATES = 1000
_OWN_PLAIN = "our plain bootstrap"


def _bootstrap(metric="roc_auc", **options):
    return lambda y, s, *_: partial(rs.bootstrap, y, s, metric, n_resamples=REPLICATES, rng=0, **options)


def _bootstrap_with(keyword):
    return lambda y, s, extra: _bootstrap(**{keyword: extra})(y, s)


def _rapidstats(metric, replicates):
    """Its multinomial bootstrap, since its Poisson one crashes on this input."""
    resampler = rapidstats.Bootstrap(iterations=replicates, sampling_method="multinomial", seed=0)
    return lambda y, s: partial(getattr(resampler, metric), pl.Series(y.astype(bool)), pl.Series(s))


def _scipy(metric, replicates):
    function = getattr(sklearn, f"{metric}_score")
    options = {"paired": True, "vectorized": False, "method": "percentile", "batch": 1, "rng": 0}
    return lambda y, s: partial(stats.bootstrap, (y, s), function, n_resamples=replicates, **options)


def _ends(result):
    if isinstance(result, tuple):
        return result[0], result[-1]
    interval = getattr(result, "confidence_interval", result)
    return interval.low, interval.high


def _against_peers(name, metric, rows, replicates, at_least, tolerance):
    """`replicates` are rapidstats' and SciPy's. Few of them give a narrow interval, which `tolerance` allows for."""
    names = [f"{peer} ({count:,} replicates)" for peer, count in zip(("rapidstats", "SciPy"), replicates, strict=True)]
    return Workload(
        name,
        partial(data.probabilities, rows),
        _bootstrap(metric),
        {peer: make(metric, count) for peer, make, count in zip(names, (_rapidstats, _scipy), replicates, strict=True)},
        at_least=at_least,
        tolerance=tolerance,
        answer=_ends,
        scales={peer: REPLICATES / count for peer, count in zip(names, replicates, strict=True)},
    )


def _against_plain(name, extra, ours, at_most=5):
    def arguments():
        y, s = data.probabilities(10**6)
        return y, s, extra(s)

    return Workload(f"{name}, 10^6 rows", arguments, ours, {_OWN_PLAIN: _bootstrap()}, at_most=at_most, tolerance=None)


def _of_metric(name, at_most, **parameters):
    metric = rs.metric(name, **parameters)
    return _against_plain(f"Bootstrap of {metric}", lambda _: None, _bootstrap(metric), at_most)


def _corrected_threshold(metric="youden", **at_least):
    options = {"at_least": at_least, "confidence_level": 0.95, "n_resamples": REPLICATES, "rng": 0}
    return lambda y, s, _: partial(rs.best_threshold, y, s, metric, **options)


def _second_model(s):
    return 0.8 * s + 0.2 * np.random.default_rng(3).random(len(s))


def _two_models():
    y, s = data.probabilities(10**6)
    return y, s, _second_model(s)


def _with_intervals(name, arguments, metrics=None):
    def report(**level):
        return lambda y, s, by=None: partial(rs.evaluate, y, s, metrics, by=by, **level)

    peers = {"our report without": report()}
    return Workload(name, arguments, report(confidence_level=0.95), peers, at_most=4, tolerance=None)


def _many_groups():
    return *data.probabilities(10**6), np.random.default_rng(4).integers(0, 20_000, 10**6)


def _many_classes():
    rng = np.random.default_rng(5)
    y, logits = rng.integers(0, 1000, 50_000), rng.standard_normal((50_000, 1000), np.float32)
    logits[np.arange(len(y)), y] += 3
    return y, special.softmax(logits, axis=1)


def _ten_models():
    y, s = data.probabilities(10**6)
    return y, {i: 0.8 * s + 0.2 * np.random.default_rng(i).random(len(s)) for i in range(10)}


def _twenty_groups():
    return *data.probabilities(10**5), np.random.default_rng(4).integers(0, 20, 10**5)


def _metric_frame(y, s, by):
    options = {"n_boot": 5, "ci_quantiles": [0.025, 0.975], "random_state": 0}
    return lambda: MetricFrame(metrics=sklearn.roc_auc_score, y_true=y, y_pred=s, sensitive_features=by, **options)


def _predictions():
    y, s = data.probabilities(10**7)
    return y, (s >= 0.5).astype(np.int64)


WORKLOADS = [
    _against_peers("Bootstrap of AUC, 10^6 rows", "roc_auc", 10**6, (20, 6), 1300, 1e-3),
    _against_peers("Bootstrap of average precision, 10^6 rows", "average_precision", 10**6, (20, 6), 300, 2e-3),
    _against_peers("Bootstrap of AUC, 10^4 rows", "roc_auc", 10**4, (REPLICATES, 200), 100, 2e-3),
    _against_plain("Corrected threshold", lambda _: None, _corrected_threshold(), at_most=6),
    _against_plain(
        "Corrected threshold within a limit", lambda _: None, _corrected_threshold("specificity", recall=0.9), at_most=6
    ),
    Workload(
        "Bootstrap of F1, 10^7 rows",
        _predictions,
        _bootstrap("f1"),
        {"our confusion_matrix": lambda y, predicted: partial(rs.confusion_matrix, y, predicted)},
        at_most=2,
        tolerance=None,
    ),
    _against_plain(
        "Paired bootstrap of AUC",
        _second_model,
        lambda *arrays: partial(rs.compare, *arrays, method="bootstrap", n_resamples=REPLICATES, rng=0),
    ),
    _against_plain(
        "Bootstrap of AUC in 10^5 clusters",
        lambda s: np.random.default_rng(4).integers(0, 10**5, len(s)),
        _bootstrap_with("cluster"),
    ),
    _against_plain("Weighted bootstrap of AUC", lambda s: data.weights(len(s)), _bootstrap_with("sample_weight")),
    _of_metric("ks", 4),
    _of_metric("eer", 4),
    _of_metric("partial_auc", 4, fpr=(0, 0.5)),
    _of_metric("pr_auc_trapezoid", 4),
    _of_metric("sensitivity_at_specificity", 4, specificity=0.9),
    _of_metric("specificity_at_sensitivity", 4, sensitivity=0.9),
    _of_metric("precision_at_recall", 4, recall=0.8),
    _of_metric("recall_at_precision", 4, precision=0.6),
    _of_metric("precision_at_k", 4, k=1000),
    _of_metric("recall_at_k", 4, k=1000),
    _of_metric("lift", 4, fraction=0.1),
    _of_metric("ndcg", 4),
    _of_metric("reciprocal_rank", 4),
    _of_metric("ece", 4),
    _of_metric("ece", 4, strategy="quantile"),
    _of_metric("calibration_intercept", 40),
    _of_metric("calibration_slope", 40),
    _of_metric("miscalibration", 40),
    _against_plain("Stratified bootstrap of AUC", lambda _: None, _bootstrap(stratified=True), 2),
    _against_plain(
        "Permutation test of AUC",
        _second_model,
        lambda *arrays: partial(rs.compare, *arrays, method="permutation", n_resamples=REPLICATES, rng=0),
        4,
    ),
    _with_intervals("Default report with intervals, 200 rows", partial(data.probabilities, 200)),
    _with_intervals("Default report with intervals, 20,000 groups", _many_groups),
    _with_intervals("AUC with intervals, 20,000 groups", _many_groups, metrics="roc_auc"),
    _with_intervals("Default report with intervals, 50,000 rows of 1,000 classes", _many_classes),
    Workload(
        "DeLong's interval, 10^7 rows",
        partial(data.probabilities, 10**7),
        lambda y, s: partial(rs.delong, y, s),
        {"our roc_auc_score": lambda y, s: partial(rs.roc_auc_score, y, s)},
        at_most=2.5,
        answer=float,
    ),
    Workload(
        "All pairs of 10 models' AUCs, 10^6 rows",
        _ten_models,
        lambda y, models: partial(rs.compare_models, y, models),
        {"our delong, for each model": lambda y, models: lambda: [rs.delong(y, s) for s in models.values()]},
        at_most=3,
        tolerance=None,
    ),
    Workload(
        "Bootstrap of AUC in 20 groups, 10^5 rows",
        _twenty_groups,
        _bootstrap_with("by"),
        {"fairlearn (5 replicates)": _metric_frame},
        at_least=3000,
        tolerance=1e-9,
        answer=lambda result: result.by_group if isinstance(result, MetricFrame) else result.value,
        scales={"fairlearn (5 replicates)": REPLICATES / 6},  # it also works out the values themselves
    ),
    Workload(
        "Paired DeLong test, 10^6 rows",
        _two_models,
        lambda *arrays: partial(rs.compare, *arrays, method="delong"),
        {"MLstatkit": lambda *arrays: partial(Delong_test, *arrays, return_ci=False, return_auc=False)},
        at_least=100,
        answer=lambda result: -result[0] if isinstance(result, tuple) else result.statistic,
    ),
]

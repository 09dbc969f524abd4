"""The cells where rocsweep leads least

A grid of sizes, shapes and containers that nothing was tuned to, for `make corners`. Each cell stands against the
peers that are ever the fastest at it, or against one `np.sort` of its scores where no peer does that work.
"""

from functools import partial

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import rapidstats
import scors
import torch
from sklearn import calibration, metrics
from sklearn.base import BaseEstimator, ClassifierMixin

import rocsweep as rs
from bench import data
from bench.workload import Workload
from bench.workloads import functions, ranking
from rocsweep.integrations.sklearn import scorer
from rocsweep.integrations.torch import Metrics
from tests.support.catalogue import EVERY_METRIC

SEED = 11
SIZES = {"10": 10, "10^3": 10**3, "10^5": 10**5, "10^7": 10**7}

SHAPES = {
    "probabilities": lambda z: 1 / (1 + np.exp(-z)),
    "logits": lambda z: z,
    "float32 logits": lambda z: z.astype(np.float32),
    "heavy tails": lambda z: np.sinh(z**3 / 2),
    "integers": lambda z: (z * 1e6).astype(np.int64),
    "ratings": lambda z: z.round().astype(np.int8),
    "half precision": lambda z: z.astype(np.float16),
    "mostly one value": lambda z: np.where(z > 2, z, 0.0),
    "3,000 distinct": lambda z: (z * 300).round() / 300,
    "100,000 distinct": lambda z: (z * 15_000).round() / 15_000,
    "confident": lambda z: 1 / (1 + np.exp(-12 * z)),
    "adjacent floats and outliers": lambda z: np.where(abs(z) > 3, z * 1e200, 1 + (z * 1e6).round() * 2.0**-52),
    "few values and a varied tail": lambda z: np.where(z > 3.5, z, z.round()),
}
CONTAINERS = {
    "lists": np.ndarray.tolist,
    "strided columns": lambda values: np.stack([values, values], axis=1)[:, 1],
    "pandas": pd.Series,
    "Polars": pl.Series,
    "chunked Arrow": lambda values: pa.chunked_array(np.array_split(values, 4)),
    "PyTorch": torch.from_numpy,
}
_WORDS = np.array(["no", "yes"])
LABELS = {
    "bool": lambda y: y.astype(bool),
    "float": lambda y: y.astype(float),
    "string": _WORDS.take,
    "object": lambda y: _WORDS.astype(object)[y],
    "pandas string": lambda y: pd.Series(_WORDS[y]),
    "Polars string": lambda y: pl.Series(_WORDS[y]),
    "categorical": lambda y: pd.Series(pd.Categorical.from_codes(y, _WORDS)),
}


def _sample(rows, shape="probabilities", positive_rate=0.3, weighted=False, order=False):
    y, z = data.binary(rows, 0.3 if rows < 1 / positive_rate else positive_rate, SEED)
    y[:2] = 0, 1
    s = SHAPES[shape](z)
    if order:
        y, s = y[s.argsort()], np.sort(s)
    return (y, s, data.weights(rows, SEED)) if weighted else (y, s)


def _widened(peer):
    """For scores that the peer cannot take, converting them is part of its work."""

    def prepare(y, s, *rest):
        if not isinstance(s, np.ndarray) or s.dtype in (np.float32, np.float64):
            return peer(y, s, *rest)
        return lambda: peer(y, s.astype(np.float64), *rest)()

    return prepare


def _peers(table, rows, names=("scors", "rapidstats", "polars-ds")):
    return {name: _widened(table[name]) for name in names[: 1 if rows <= 1000 else None] if name in table}


def _auc(title, rows, make, table=ranking.AUC_PEERS):
    return Workload(f"AUC, {title}", make, ranking.our_auc, _peers(table, rows), tolerance=1e-3)


def _converted(rows, of_labels, of_scores=lambda s: s):
    y, s = _sample(rows)
    return of_labels(y), of_scores(s)


def _from_any_container(title, rows, make, pos_label=None):
    """Here the peers start from the same containers as we do."""
    wanted = 1 if pos_label is None else pos_label

    def marks(y):
        return np.asarray((y if isinstance(y, pd.Series | pl.Series) else np.asarray(y)) == wanted)

    peers = {
        "scors": lambda y, s: lambda: scors.roc_auc(marks(y), np.ascontiguousarray(s)),
        "rapidstats": lambda y, s: lambda: rapidstats.metrics.roc_auc(marks(y), np.ascontiguousarray(s)),
    }
    ours = functions.call(rs.roc_auc_score, pos_label=pos_label)
    peers = _peers(peers, rows) if rows < 10**7 else {"scors": peers["scors"]}
    converting = None if "lists" not in title else lambda y, s: lambda: (np.asarray(y), np.asarray(s))
    return Workload(f"AUC, {title}", make, ours, peers, reading=converting)


def _ranking():
    for size, rows in SIZES.items():
        for rate in (0.0001, 0.01, 0.5, 0.99):
            if rows * min(rate, 1 - rate) >= 1:
                yield _auc(f"{size}, {100 * rate:g}% positive", rows, partial(_sample, rows, positive_rate=rate))
        for shape in SHAPES if rows > 10 else ["probabilities", "logits"]:
            make = partial(_sample, rows, shape)
            yield _auc(f"{size}, {shape}", rows, make)
            if shape in (
                "probabilities",
                "logits",
                "3,000 distinct",
                "mostly one value",
                "adjacent floats and outliers",
            ):
                weighted = partial(make, weighted=True)
                yield _auc(f"{size}, {shape}, weighted", rows, weighted, ranking.WEIGHTED_AUC_PEERS)
                ours, peers = functions.call(rs.average_precision_score), _peers(ranking.AP_PEERS, rows)
                yield Workload(f"Average precision, {size}, {shape}", make, ours, peers, tolerance=None)
        yield _auc(f"{size}, sorted", rows, partial(_sample, rows, order=True))
        for name, convert in CONTAINERS.items():
            yield _from_any_container(f"{size}, {name}", rows, partial(_converted, rows, convert, convert))
        for name, convert in LABELS.items():
            pos_label = None if name in ("bool", "float") else "yes"
            yield _from_any_container(f"{size}, {name} labels", rows, partial(_converted, rows, convert), pos_label)
    peers = {"rapidstats": ranking.AUC_PEERS["rapidstats"]}
    yield Workload("AUC, 10^8, logits", partial(_sample, 10**8, "logits"), ranking.our_auc, peers)


def _predictions(rows):
    y, s = _sample(rows)
    return y, (s >= 0.5).astype(np.int64)


def _scikit_learn_functions():
    for name in rs.__all__:
        theirs = getattr(calibration if name == "calibration_curve" else metrics, name, None)
        if theirs is None or name in ("roc_auc_score", "average_precision_score", "auc", "metric_at_thresholds"):
            continue
        of_scores = any(word in name for word in ("curve", "brier", "log_loss", "thresholds", "top_k"))
        options = {"fbeta_score": {"beta": 2}, "top_k_accuracy_score": {"k": 1}}.get(name, {})
        for size, rows in list(SIZES.items())[:3]:
            make = partial(_sample if of_scores else _predictions, rows)
            peers = {"scikit-learn": functions.call(theirs, **options)}
            ours = functions.call(getattr(rs, name), **options)
            yield Workload(f"{name}, {size}, new data", make, ours, peers, tolerance=None)


def _streamed(make):
    def run(y, s):
        stream = make()
        for start in range(0, len(y), 4096):
            stream.update(y[start : start + 4096], s[start : start + 4096])
        return stream.evaluate()

    return run


def _in_torch(y, s):
    metric = Metrics(["roc_auc"])
    for batch in zip(torch.from_numpy(s).split(4096), torch.from_numpy(y).split(4096), strict=True):
        metric.update(*batch)
    return metric.compute()


class _Predicting(ClassifierMixin, BaseEstimator):
    """Its features are its probabilities."""

    classes_ = np.array([0, 1])

    def predict_proba(self, p):
        return np.c_[1 - p, p]


def _without_peers():
    calls = {f"evaluate {metric}": partial(rs.evaluate, metrics=metric) for metric in EVERY_METRIC}
    calls = {name: call for name, call in calls.items() if call.keywords["metrics"].definition.kind != "threshold"}
    calls |= {
        "evaluate": rs.evaluate,
        "evaluate with intervals": partial(rs.evaluate, confidence_level=0.95, rng=0),
        "evaluate in 1,000 groups": lambda y, s: rs.evaluate(y, s, by=np.arange(len(y)) % 1000),
        "threshold_table": rs.threshold_table,
        "best_threshold under a floor": partial(rs.best_threshold, metric="recall", at_least={"precision": 0.5}),
        "delong": rs.delong,
        "compare": lambda y, s: rs.compare(y, s, s[::-1]),
        "reclassification": lambda y, s: rs.reclassification(y, s, s[::-1]),
        "ScoreAccumulator": _streamed(rs.ScoreAccumulator),
        "bounded ScoreAccumulator": _streamed(partial(rs.ScoreAccumulator, max_bytes=1 << 20)),
        "ThresholdCounter": _streamed(partial(rs.ThresholdCounter, [0.5])),
        "ConfusionCounter": lambda y, s: _streamed(rs.ConfusionCounter)(y, s >= 0.5),
        "torch Metrics": _in_torch,
        "scikit-learn scorer": lambda y, s: scorer("roc_auc")(_Predicting(), s, y),
        "group_auc_score": lambda y, s: rs.group_auc_score(y, s, np.arange(len(y)) % 1000),
        "metric_at_thresholds": lambda y, s: rs.metric_at_thresholds(y, s, rs.f1_score),
        "specificity_score and npv_score": lambda y, s: (rs.specificity_score(y, s > 0.5), rs.npv_score(y, s > 0.5)),
        "roc_curve and auc": lambda y, s: rs.auc(*rs.roc_curve(y, s)[:2]),
        "bootstrap, 200 replicates": partial(rs.bootstrap, n_resamples=200, rng=0),
        "curve_band, 200 replicates": partial(rs.curve_band, n_resamples=200, rng=0),
    }
    for name, call in calls.items():
        for size in ("10^5", "10^7"):
            sort = {"one `np.sort`": lambda _, s: partial(np.sort, s)}
            make = partial(_sample, SIZES[size])
            yield Workload(f"{name}, {size}", make, functions.call(call), sort, at_most=np.inf, tolerance=None)


WORKLOADS = [*_ranking(), *_scikit_learn_functions(), *_without_peers()]

"""scikit-learn's functions"""

from functools import partial

import numpy as np
import pandas as pd
import polars as pl
import polars_ds
import rapidstats
import scors
import torch
from scipy import sparse, special
from sklearn import calibration, metrics
from torchmetrics.functional import classification as torchmetrics

import rocsweep as rs
from bench import data
from bench.workload import Workload

SIZES = {"100": 100, "10^4": 10**4, "10^6": 10**6}
NAMES = np.array(["bird", "cat", "deer", "dog", "frog", "horse", "plane", "ship", "truck", "whale"])


def _predictions(rows):
    y, p = data.probabilities(rows)
    return y, (p >= 0.5).astype(np.int64)


def _labels(rows, classes=10):
    rng = np.random.default_rng(3)
    y, noise = rng.integers(0, classes, (2, rows))
    return y, np.where(rng.random(rows) < 0.7, y, noise)


def _class_probabilities(rows, classes=10):
    y = np.random.default_rng(3).permutation(np.arange(rows) % classes)
    logits = np.random.default_rng(4).normal(size=(rows, classes))
    logits[np.arange(rows), y] += 1.5
    return y, special.softmax(logits, axis=1)


def _indicators(rows, labels=10):
    rng = np.random.default_rng(5)
    y = rng.random((rows, labels)) < 0.2
    return y.astype(np.int64), (y ^ (rng.random(y.shape) < 0.1)).astype(np.int64)


def _converted(make, convert):
    return lambda: tuple(map(convert, make()))


def call(function, **options):
    return lambda *arrays: partial(function, *arrays, **options)


def _numbers(result):
    if isinstance(result, dict):
        return _numbers(tuple(result.values()))
    return np.concatenate([_numbers(part) for part in result]) if isinstance(result, tuple) else np.ravel(result)


def _against_sklearn(name, where, make, **options):
    theirs = getattr(calibration if name == "calibration_curve" else metrics, name)
    shown = ", ".join(str(value) for value in options.values() if isinstance(value, str))
    ours, peers = call(getattr(rs, name), **options), {"scikit-learn": call(theirs, **options)}
    title = f"{name}({shown}), {where}" if shown else f"{name}, {where}"
    return Workload(title, make, ours, peers, 20, answer=_numbers)


def _rapidstats(function, pick=lambda result: result):
    def prepare(y, other):
        series = pl.Series(y.astype(bool)), pl.Series(other if other.dtype.kind == "f" else other.astype(bool))
        return lambda: pick(function(*series))

    return prepare


def _polars_ds(query):
    def prepare(y, p):
        frame = pl.DataFrame({"y": y, "p": p})
        return lambda: frame.select(query("y", "p")).item()

    return prepare


def _torchmetrics(function):
    return lambda y, p: partial(function, torch.from_numpy(p), torch.from_numpy(y), validate_args=False)


def _scors_in_a_loop(y, table):
    columns = [(y == k, np.ascontiguousarray(table[:, k])) for k in range(table.shape[1])]
    return lambda: np.mean([scors.roc_auc(*column) for column in columns])


def _large(name, make, function, at_least, peers):
    peers = {"scikit-learn": call(getattr(metrics, function.__name__)), **peers}
    return Workload(name, partial(make, 10**7), call(function), peers, at_least, reading=data.read_once)


_matrix = rapidstats.metrics.confusion_matrix
WORKLOADS = [
    _large(
        "Confusion matrix, 10^7",
        _predictions,
        rs.confusion_matrix,
        7,
        {
            "rapidstats": _rapidstats(_matrix, lambda m: [[m.tn, m.fp], [m.fn, m.tp]]),
            "torchmetrics": _torchmetrics(torchmetrics.binary_confusion_matrix),
        },
    ),
    _large("F1, 10^7", _predictions, rs.f1_score, 7, {"rapidstats": _rapidstats(_matrix, lambda m: m.fbeta)}),
    _large(
        "Brier score, 10^7",
        data.probabilities,
        rs.brier_score_loss,
        7,
        {"rapidstats": _rapidstats(rapidstats.metrics.brier_loss), "polars-ds": _polars_ds(polars_ds.query_l2)},
    ),
    _large("Log loss, 10^7", data.probabilities, rs.log_loss, 5, {"polars-ds": _polars_ds(polars_ds.query_log_loss)}),
    Workload(
        "One-vs-rest AUC, 10^6, 10 classes",
        partial(_class_probabilities, 10**6),
        call(rs.roc_auc_score, multi_class="ovr"),
        {"scors": _scors_in_a_loop, "scikit-learn": call(metrics.roc_auc_score, multi_class="ovr")},
        12,
    ),
]

# One function for each way through the code: the others differ from these by a formula over a few counts.
_OF_PREDICTIONS = ["confusion_matrix", "accuracy_score", "f1_score", "matthews_corrcoef", "cohen_kappa_score"]
_OF_PROBABILITIES = ["brier_score_loss", "log_loss", "calibration_curve", "average_precision_score", "roc_curve"]
for size, rows in SIZES.items():
    WORKLOADS += [
        *(_against_sklearn(name, size, partial(_predictions, rows)) for name in _OF_PREDICTIONS),
        *(_against_sklearn(name, size, partial(data.probabilities, rows)) for name in _OF_PROBABILITIES),
        _against_sklearn("classification_report", f"{size}, 10 classes", partial(_labels, rows), output_dict=True),
        _against_sklearn("top_k_accuracy_score", f"{size}, 10 classes", partial(_class_probabilities, rows)),
    ]

_text = _converted(partial(_labels, 10**5), NAMES.take)
_categorical = _converted(_text, partial(pd.Series, dtype="category"))
_sparse = _converted(partial(_indicators, 10**6), sparse.csr_array)
WORKLOADS += [
    _against_sklearn("log_loss", "10^6, 10 classes", partial(_class_probabilities, 10**6)),
    _against_sklearn("roc_auc_score", "10^5, 10 classes", partial(_class_probabilities, 10**5), multi_class="ovo"),
    _against_sklearn("confusion_matrix", "10^6, 1,000 classes", partial(_labels, 10**6, 1000)),
    _against_sklearn("f1_score", "10^6, 1,000 classes", partial(_labels, 10**6, 1000), average="macro"),
    _against_sklearn("f1_score", "10^5 strings", _text, average="macro"),
    _against_sklearn("f1_score", "10^5 categorical", _categorical, average="macro"),
    _against_sklearn("f1_score", "10^6 x 10 multilabel", partial(_indicators, 10**6), average="macro"),
    _against_sklearn("f1_score", "10^6 x 10 sparse", _sparse, average="macro"),
    _against_sklearn("accuracy_score", "10^6 x 10 sparse", _sparse),
    _against_sklearn("calibration_curve", "10^6", partial(data.probabilities, 10**6), strategy="quantile"),
]

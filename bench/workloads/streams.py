"""Streams, of 1,000 batches of 1,024 rows unless a row says otherwise"""

from functools import partial

import numpy as np
import torch
from torchmetrics import classification as torchmetrics

import rocsweep as rs
from bench import data
from bench.workload import Workload

BATCHES, ROWS = 1000, 1024
THRESHOLDS = np.linspace(0, 1, 200, dtype=np.float32)


def _scores():
    return data.probabilities(BATCHES * ROWS, dtype=np.float32)


def _decisions():
    y, p = _scores()
    return y, (p >= 0.5).astype(np.int64)


def _ours(make, finish):
    def prepare(y, s):
        batches = list(zip(y.reshape(BATCHES, ROWS), s.reshape(BATCHES, ROWS), strict=True))
        return partial(_stream, make, batches, finish)

    return prepare


def _torchmetrics(make, finish=lambda result: result):
    def prepare(y, s):
        batches = list(zip(torch.from_numpy(s).split(ROWS), torch.from_numpy(y).split(ROWS), strict=True))
        return partial(_stream, partial(make, validate_args=False), batches, lambda metric: finish(metric.compute()))

    return {"torchmetrics": prepare}


def _stream(make, batches, finish):
    accumulator = make()
    for batch in batches:
        accumulator.update(*batch)
    return finish(accumulator)


def _long_stream():
    y, p = data.probabilities(10**7)
    return y, p, np.random.default_rng(3).integers(0, 2000, len(y))


def _in_100_batches(y, p, keys=None):
    scores = rs.ScoreAccumulator()
    for rows in (slice(start, start + len(y) // 100) for start in range(0, len(y), len(y) // 100)):
        scores.update(y[rows], p[rows], by=None if keys is None else keys[rows])
    return scores.evaluate("roc_auc")["roc_auc"].value


def _rates(counter):
    table = counter.table(["fpr", "tpr"])
    return table["fpr"], table["tpr"]


WORKLOADS = [
    Workload(
        "Streamed confusion counts",
        _decisions,
        _ours(rs.ConfusionCounter, lambda counter: counter.matrix),
        _torchmetrics(torchmetrics.BinaryConfusionMatrix),
        10,
    ),
    Workload(
        "Streamed exact AUC",
        _scores,
        _ours(rs.ScoreAccumulator, lambda scores: scores.evaluate("roc_auc")["roc_auc"].value),
        _torchmetrics(torchmetrics.BinaryAUROC),
        10,
        tolerance=1e-3,  # the peer sums in float32
    ),
    Workload(
        "Streamed ROC at 200 thresholds",
        _scores,
        _ours(partial(rs.ThresholdCounter, THRESHOLDS[::-1]), _rates),
        _torchmetrics(
            partial(torchmetrics.BinaryROC, thresholds=torch.from_numpy(THRESHOLDS)),
            lambda curve: (curve[0].numpy(), curve[1].numpy()),
        ),
        20,
    ),
    Workload(
        "Exact AUC of 10^7 rows in 100 batches",
        _long_stream,
        lambda y, p, _: partial(_in_100_batches, y, p),
        {"in memory": lambda y, p, _: partial(rs.roc_auc_score, y, p)},
        at_most=4,
    ),
    Workload(
        "The same in 2,000 groups",
        _long_stream,
        lambda y, p, keys: partial(_in_100_batches, y, p, keys),
        {"no groups": lambda y, p, _: partial(_in_100_batches, y, p)},
        at_most=3,
        tolerance=None,
    ),
]

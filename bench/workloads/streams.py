"""Streams of 1,000 batches of 1,024 rows"""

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
]

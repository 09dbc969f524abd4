"""Starting up, and inside other frameworks"""

import os
import subprocess
import sys
import tempfile
import time
from functools import partial

import lightgbm
import numpy as np
import torch
import torchmetrics
import xgboost

from bench import data
from bench.workload import Workload
from rocsweep.integrations import lightgbm as for_lightgbm
from rocsweep.integrations import torch as for_torch
from rocsweep.integrations import xgboost as for_xgboost

ROWS = "import numpy as np; rng = np.random.default_rng(0); y, s = rng.integers(0, 2, {0}), rng.random({0}); "
OUR_AUC = "import rocsweep as rs; print(rs.roc_auc_score(y, s))"
OUR_REPORT = "import rocsweep as rs; print(rs.evaluate(y, s, confidence_level=0.95)['roc_auc'].value)"
THEIR_AUC = "from sklearn.metrics import roc_auc_score; print(roc_auc_score(y, s))"


def _new_process(code, *, cold=False):
    """A whole run of Python, which prints a number. With `cold`, no kernel is in the cache."""

    def run():
        with tempfile.TemporaryDirectory() as empty:
            variables = os.environ | ({"ROCSWEEP_CACHE_DIR": empty} if cold else {})
            variables.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed package has its bytecode
            return float(subprocess.check_output([sys.executable, "-c", code], env=variables))

    return lambda: run


def _cold(name, code, seconds):
    """The target is a time, so the peer is a wait of one second."""
    ours, second = _new_process(code, cold=True), {"one second": lambda: partial(time.sleep, 1)}
    return Workload(name, tuple, ours, second, at_most=seconds, tolerance=None)


def _features(rows):
    y, logits = data.binary(rows)
    return np.c_[logits, np.random.default_rng(2).normal(size=(rows, 4))], y, data.weights(rows)


def _lightgbm(own_metric, weighted):
    """One round's evaluation, of a model of 30 trees."""

    def prepare(x, y, w):
        parameters = {"objective": "binary", "metric": "auc" if own_metric else "None", "verbose": -1}
        training = lightgbm.Dataset(x[:50_000], y[:50_000])
        held = lightgbm.Dataset(x, y, weight=w if weighted else None, reference=training)
        booster = lightgbm.Booster(parameters, training).add_valid(held, "held")
        for _ in range(30):
            booster.update()
        feval = None if own_metric else for_lightgbm.eval_metric("roc_auc")

        def evaluate():
            booster._Booster__is_predicted_cur_iter[1] = False  # each round copies its predictions out afresh
            return booster.eval_valid(feval)[0][2]

        return evaluate

    return prepare


def _xgboost(own_metric, weighted):
    def prepare(x, y, w):
        metric = {"eval_metric": "auc"} if own_metric else {"disable_default_eval_metric": True}
        booster = xgboost.train({"objective": "binary:logistic", **metric}, xgboost.DMatrix(x[:50_000], y[:50_000]), 30)
        held = xgboost.DMatrix(x, y, weight=w if weighted else None)
        booster = xgboost.Booster({"objective": "binary:logistic", **metric}, [held], booster)  # caches its predictions
        feval = None if own_metric else for_xgboost.eval_metric("roc_auc")
        return lambda: float(booster.eval_set([(held, "held")], 0, feval, output_margin=False).rpartition(":")[2])

    return prepare


def _batches(size, y, scores):
    return list(zip(torch.from_numpy(scores).split(size), torch.from_numpy(y).split(size), strict=True))


def _labels(rows, labels):
    y, p = data.probabilities(rows * labels, 0.1, np.float32)
    return (_batches(256, y.reshape(rows, labels), p.reshape(rows, labels)),)


def _pixels():
    """1% are positive, and a band along each image's edge is void."""
    y, p = (values.reshape(64, 512, 512) for values in data.probabilities(64 * 512 * 512, 0.01, np.float32))
    y[:, :, :25] = 255
    return (_batches(8, y, p),)


def _logits(rows=50_000, classes=1000):
    rng = np.random.default_rng(0)
    y, logits = rng.integers(classes, size=rows), 2 * rng.standard_normal((rows, classes), np.float32)
    logits[np.arange(rows), y] += 8
    return (_batches(256, y, logits),)


def _against_torchmetrics(title, make_data, at_least, name, **options):
    """One epoch: an update for each batch, `compute` and `reset`."""

    def contender(library):
        def prepare(batches):
            metric = getattr(library, name)(**options, validate_args=False)

            def epoch():
                for preds, target in batches:
                    metric.update(preds, target)
                value = metric.compute().item()
                metric.reset()
                return value

            return epoch

        return prepare

    peers = {"torchmetrics": contender(torchmetrics)}
    return Workload(f"PyTorch: {title}", make_data, contender(for_torch), peers, at_least=at_least, tolerance=1e-4)


WORKLOADS = [
    Workload(
        "New process: `import rocsweep`",
        tuple,
        _new_process("import rocsweep; print(0)"),
        {"`import numpy`": _new_process("import numpy; print(0)")},
        at_most=1.3,
    ),
    Workload(
        "New process: first AUC, 10^4",
        tuple,
        _new_process(ROWS.format(10**4) + OUR_AUC),
        {"scikit-learn": _new_process(ROWS.format(10**4) + THEIR_AUC)},
        at_least=2,
    ),
    _cold("Empty cache: first AUC, 10^6", ROWS.format(10**6) + OUR_AUC, 1.5),
    _cold("Empty cache: first report with intervals, 10^6", ROWS.format(10**6) + OUR_REPORT, 10),
    *(
        Workload(
            f"{library} callback: {'weighted ' * weighted}AUC of a round, 10^6",
            partial(_features, 10**6),
            contender(False, weighted),
            {"its own AUC": contender(True, weighted)},
            at_least=1,
            tolerance=1e-5,
        )
        for library, contender in (("LightGBM", _lightgbm), ("XGBoost", _xgboost))
        for weighted in (False, True)
    ),
    *(
        _against_torchmetrics(
            f"multilabel {title}, {rows:,} x {labels:,} in batches of 256",
            partial(_labels, rows, labels),
            10,
            name,
            task="multilabel",
            num_labels=labels,
        )
        for rows, labels in ((200_000, 14), (20_000, 1000))
        for title, name in (("AUC", "AUROC"), ("average precision", "AveragePrecision"))
    ),
    _against_torchmetrics(
        "pixel AUC with void pixels, 64 x 512 x 512 in batches of 8",
        _pixels,
        20,
        "AUROC",
        task="binary",
        ignore_index=255,
    ),
    *(
        _against_torchmetrics(
            f"{title}, 50,000 x 1,000 logits in batches of 256",
            _logits,
            at_least,
            name,
            task="multiclass",
            num_classes=1000,
            **options,
        )
        for title, at_least, name, options in (
            ("top-5 accuracy", 5, "Accuracy", {"top_k": 5}),
            ("top-1 accuracy", 1, "Accuracy", {}),
            ("calibration error", 5, "CalibrationError", {}),
        )
    ),
]

"""AUC, average precision and curves"""

from functools import partial

import numpy as np
import polars as pl
import polars_ds
import rapidstats
import scors
import torch
from scipy import stats
from sklearn import metrics as sklearn
from torchmetrics.functional import classification as torchmetrics

import rocsweep as rs
from bench import data
from bench.workload import Workload


def _frame(y, s):
    return pl.DataFrame({"y": y.astype(np.uint32), "s": s})


def _series(y, s, w=None):
    return pl.Series(y.astype(bool)), pl.Series(s), None if w is None else pl.Series(w)


def _torchmetrics(function):
    return lambda y, s: partial(function, torch.from_numpy(s), torch.from_numpy(y), validate_args=False)


def _polars_ds_auc(y, s):
    frame = _frame(y, s)
    return lambda: frame.select(polars_ds.query_roc_auc("y", "s")).item()


def _scipy_auc(y, s):
    def run():
        positives, negatives = s[y == 1], s[y == 0]
        u = stats.mannwhitneyu(positives, negatives, method="asymptotic").statistic
        return float(u) / (len(positives) * len(negatives))

    return run


def _polars_ds_ap(y, s):
    frame, query = _frame(y, s), polars_ds.query_binary_metrics("y", "s").struct.field("avg_precision")
    return lambda: frame.select(query).item()


def _polars_ds_curve(y, s):
    frame = _frame(y, s)
    return partial(frame.select, polars_ds.query_tpr_fpr("y", "s"))


WEIGHTED_AUC_PEERS = {
    "scikit-learn": lambda y, s, w=None: partial(sklearn.roc_auc_score, y, s, sample_weight=w),
    "rapidstats": lambda *arrays: partial(rapidstats.metrics.roc_auc, *_series(*arrays)),
    "scors": lambda y, s, w=None: partial(
        scors.roc_auc, y.astype(bool), s, weights=None if w is None else w.astype(s.dtype)
    ),
}
AUC_PEERS = WEIGHTED_AUC_PEERS | {
    "polars-ds": _polars_ds_auc,
    "torchmetrics": _torchmetrics(torchmetrics.binary_auroc),
    "SciPy": _scipy_auc,
}
AP_PEERS = {
    "scikit-learn": lambda y, s: partial(sklearn.average_precision_score, y, s),
    "rapidstats": lambda y, s: partial(rapidstats.metrics.average_precision, *_series(y, s)),
    "scors": lambda y, s: partial(scors.average_precision, y.astype(bool), s),
    "polars-ds": _polars_ds_ap,
    "torchmetrics": _torchmetrics(torchmetrics.binary_average_precision),
}


def our_auc(y, s, w=None):
    return partial(rs.roc_auc_score, y, s, sample_weight=w)


def _auc(name, make, at_least, peers=AUC_PEERS):
    # Some peers sum in float32, which is good to three or four digits at these sizes.
    return Workload(name, make, our_auc, peers, at_least, tolerance=1e-3)


def _average_precision(name, make, at_least):
    return Workload(name, make, lambda y, s: partial(rs.average_precision_score, y, s), AP_PEERS, at_least, None, 1e-3)


def _rounded(rows):
    y, p = data.probabilities(rows)
    return y, p.round(2)


def _area_under(curve):
    """The libraries keep different points of the same curve."""
    if isinstance(curve, pl.DataFrame):
        points = curve.unnest(curve.columns[0]) if curve.width == 1 else curve
        curve = points["fpr"].to_numpy(), points["tpr"].to_numpy()
    return abs(np.trapezoid(np.asarray(curve[1], float), np.asarray(curve[0], float)))


WORKLOADS = [
    _auc("AUC, 10^7 float64", partial(data.probabilities, 10**7), 30),
    _auc("AUC, 10^7 float32", partial(data.probabilities, 10**7, dtype=np.float32), 45),
    _auc("AUC, 10^7 float64 logits", partial(data.binary, 10**7), 15),
    _auc("AUC, 10^6", partial(data.probabilities, 10**6), 6),
    _auc("AUC, 10^4", partial(data.probabilities, 10**4), 4),
    _auc("AUC, 100", partial(data.probabilities, 100), 2),
    _auc("AUC, 10^7, 101 distinct scores", partial(_rounded, 10**7), 5),
    _auc("AUC, 10^7, 1% positives", partial(data.probabilities, 10**7, 0.01), 40),
    _auc("AUC, 10^7, 0.1% positives", partial(data.probabilities, 10**7, 0.001), 60),
    _auc("Weighted AUC, 10^7", lambda: (*data.probabilities(10**7), data.weights(10**7)), 14, WEIGHTED_AUC_PEERS),
    Workload(
        "AUC, 10^8",
        partial(data.probabilities, 10**8),
        our_auc,
        {"our AUC of 10^7": lambda y, s: our_auc(y[: 10**7], s[: 10**7])},
        at_most=13,
        tolerance=None,
    ),
    _average_precision("Average precision, 10^7", partial(data.probabilities, 10**7), 20),
    _average_precision("Average precision, 10^7, 0.1% positives", partial(data.probabilities, 10**7, 0.001), 50),
    Workload(
        "ROC curve, 10^7",
        partial(data.probabilities, 10**7),
        lambda y, s: partial(rs.roc_curve, y, s),
        {
            "scikit-learn": lambda y, s: partial(sklearn.roc_curve, y, s),
            "polars-ds": _polars_ds_curve,
            "torchmetrics": _torchmetrics(torchmetrics.binary_roc),
        },
        10,
        answer=_area_under,
        tolerance=1e-3,
    ),
]

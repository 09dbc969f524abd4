"""Reports, groups and thresholds"""

from functools import partial

import numpy as np
import polars as pl
import rapidstats
from scipy.special import softmax

import rocsweep as rs
from bench import data
from bench.workload import Workload

# Every count metric that needs no parameter. rapidstats computes a like set.
COUNT_METRICS = [info.name for info in rs.list_metrics() if info.kind == "threshold" and not info.parameters]
COUNT_METRICS = [name for name in COUNT_METRICS if "net_benefit" not in name] + ["precision", "npv"]
OUR_AUC = {"our `roc_auc_score`": lambda y, s: partial(rs.roc_auc_score, y, s)}


def _grouped(rows, groups):
    return *data.probabilities(rows), np.random.default_rng(3).integers(groups, size=rows)


def _polars_group_auc(y, s, g):
    positives, rank_sum = pl.col("y").sum().cast(pl.Float64), (pl.col("s").rank() * pl.col("y")).sum()
    auc = (rank_sum - positives * (positives + 1) / 2) / (positives * (pl.len() - positives))
    query = pl.DataFrame({"y": y, "s": s, "g": g}).lazy().group_by("g").agg(auc=auc).sort("g")
    return lambda: query.collect()["auc"].to_numpy()


def _best_mcc(table):
    if isinstance(table, pl.DataFrame):
        return table.filter(pl.col("metric") == "mcc")["value"].max()
    return np.nanmax(table["mcc"])


def _models(rows, count):
    rng, y = np.random.default_rng(4), data.binary(rows)[0]
    return y, {number: rng.normal(size=rows) + y for number in range(count)}


def _from_logits(size, rows, classes, dtype):
    def make():
        rng = np.random.default_rng(5)
        y, logits = rng.integers(classes, size=rows), rng.standard_normal((rows, classes), dtype)
        logits[np.arange(rows), y] += 2
        return y, logits

    return Workload(
        f"Multiclass report from logits, {size}",
        make,
        lambda y, logits: partial(rs.evaluate, y, logits, score_type="logit"),
        {"the same from probabilities": lambda y, logits: partial(rs.evaluate, y, softmax(logits, axis=1))},
        at_most=1.5,
        tolerance=1e-4,
        answer=lambda report: [report[name].value for name in ("roc_auc", "log_loss", "brier")],
    )


WORKLOADS = [
    Workload(
        "Default report, 10^7",
        partial(data.probabilities, 10**7),
        lambda y, s: partial(rs.evaluate, y, s),
        OUR_AUC,
        at_most=2.5,
        answer=lambda result: result if isinstance(result, float) else result["roc_auc"].value,
    ),
    Workload(
        "`best_threshold`, 10^7",
        partial(data.probabilities, 10**7),
        lambda y, s: partial(rs.best_threshold, y, s),
        OUR_AUC,
        at_most=2.5,
        tolerance=None,
    ),
    *(
        Workload(
            f"`{metric}`, 10^7",
            partial(data.probabilities, 10**7),
            lambda y, s, metric=metric: partial(rs.evaluate, y, s, metric),
            OUR_AUC,
            at_most=at_most,
            tolerance=None,
        )
        for metric, at_most in {
            "ks": 1.5,
            "partial_auc(fpr=(0, 0.1))": 1.5,
            "sensitivity_at_specificity(specificity=0.9)": 1.5,
            "max_f1": 1.5,
            "calibration_slope": 8,
        }.items()
    ),
    Workload(
        "Per-group AUC, 10^6, 20,000 groups",
        partial(_grouped, 10**6, 20_000),
        lambda y, s, g: lambda: rs.evaluate(y, s, "roc_auc", by=g)["roc_auc"].value,
        {"Polars": _polars_group_auc},
        8,
    ),
    Workload(
        "All count metrics at every threshold, 10^6",
        partial(data.probabilities, 10**6),
        lambda y, s: partial(rs.threshold_table, y, s, COUNT_METRICS),
        {"rapidstats": lambda y, s: partial(rapidstats.metrics.confusion_matrix_at_thresholds, y.astype(bool), s)},
        8,
        answer=_best_mcc,
    ),
    Workload(
        "AUC of 2,000 models, 10^4 rows",
        partial(_models, 10**4, 2000),
        lambda y, models: lambda: rs.evaluate(y, models, "roc_auc")["roc_auc"].value,
        {"our `roc_auc_score`, looped": lambda y, models: lambda: [rs.roc_auc_score(y, s) for s in models.values()]},
        2,
    ),
    _from_logits("10^6 x 10, float64", 10**6, 10, np.float64),
    _from_logits("50,000 x 1,000, float32", 50_000, 1000, np.float32),
]

"""Intervals of small samples, on which every small-sample correction shows, and the file that records them.

When a default changes on purpose, record the keys that it touches again, and no others:

    python -m tests.contract.pinned "*/ks" "clustered/*"
"""

import fnmatch
import json
import sys
from functools import partial
from pathlib import Path

import numpy as np
from scipy.special import expit, softmax

import rocsweep as rs
from tests.support.checks import quietly
from tests.support.paths import PATHS, tuned

FILE = Path(__file__).with_name("pinned.json")
LEVEL = {"confidence_level": 0.95, "n_resamples": 20_000, "rng": 0}

_rng = np.random.RandomState(0)  # whose stream NumPy never changes
ROWS = 48
Y = (np.arange(ROWS) % 3 == 0).astype(int)
EVIDENCE = _rng.normal(size=ROWS) + 1.6 * Y - 1.2
P, OLD = expit(1.3 * EVIDENCE).round(2), expit(EVIDENCE + _rng.normal(size=ROWS)).round(2)
WEIGHTS, COUNTS = np.exp(_rng.normal(size=ROWS)), _rng.randint(1, 4, ROWS)
CLUSTERS = np.argsort(np.argsort(EVIDENCE + _rng.normal(size=ROWS))) // 4  # of rows that are alike
GROUPS = np.arange(ROWS) % 2
SEPARATED = np.where(Y, 0.6 + P / 3, P / 3)
CLASSES = _rng.choice(3, ROWS, p=[0.55, 0.3, 0.15])
MATRIX, OLD_MATRIX = (softmax(_rng.normal(size=(ROWS, 3)) + gap * np.eye(3)[CLASSES], axis=1) for gap in (1.5, 1))

CORE = ["roc_auc", "average_precision", "brier", "log_loss", "sensitivity", "precision", "mcc"]
ANALYTIC = [*CORE, "gini", "mann_whitney_u", "discrimination_slope", "accuracy", "baseline_accuracy", "f1", "tp"]
ANALYTIC += ["lr_plus", "net_benefit"]
RESAMPLED = ["ks", "ece", "miscalibration", "observed_expected", rs.metric("precision_at_k", k=5)]
RESAMPLED += [rs.metric("partial_auc", fpr=(0, 0.3))]
OF_CLASSES = [*CORE, "accuracy", "kappa"]


def _ends(result):
    return [result.low, result.high, result.std_error]


def _report(y, scores, metrics, per_class=False, **options):
    report = rs.evaluate(y, scores, metrics, **LEVEL, **options)
    return {str(name): _ends((report.per_class if per_class else report)[name]) for name in metrics}


def _compared(y, a, b, metrics, **options):
    return {str(name): _ends(rs.compare(y, a, b, name, **LEVEL, **options)) for name in metrics}


def _mean_of_groups():
    mean = rs.evaluate(Y, P, CORE[:3], by=np.arange(ROWS) // 8, **LEVEL).mean()
    return {name: _ends(mean[name]) for name in CORE[:3]}


def _in_blocks():
    """By the path of large samples."""
    with tuned(**PATHS["ranges"]):
        return _report(Y, P, CORE[:4])


def _bootstrapped(metrics):
    return {name: _ends(rs.bootstrap(Y, P, name, **LEVEL)) for name in metrics}


SCENARIOS = {
    "plain": partial(_report, Y, P, ANALYTIC),
    "in blocks": _in_blocks,
    "no errors": partial(_report, Y, SEPARATED, CORE),
    "many errors": partial(_report, Y, 1 - P, CORE),
    "one positive": partial(_report, Y[:3], P[:3], CORE[:4]),
    "weights": partial(_report, Y, P, ANALYTIC, sample_weight=WEIGHTS),
    "weights, no errors": partial(_report, Y, SEPARATED, CORE, sample_weight=WEIGHTS),
    "counts": partial(_report, Y, P, CORE, counts=COUNTS),
    "clustered": partial(_report, Y, P, ANALYTIC, cluster=CLUSTERS),
    "clustered, no errors": partial(_report, Y, SEPARATED, CORE, cluster=CLUSTERS),
    "clustered weights": partial(_report, Y, P, CORE, cluster=CLUSTERS, sample_weight=WEIGHTS),
    "stratified": partial(_report, Y, P, CORE, stratified=True),
    "groups": partial(_report, Y, P, CORE, by=GROUPS),
    "weighted groups": partial(_report, Y, P, CORE, by=GROUPS, sample_weight=WEIGHTS),
    "mean of groups": _mean_of_groups,
    "wilson": partial(_report, Y, P, ["sensitivity"], method="wilson"),
    "clopper_pearson": partial(_report, Y, P, ["sensitivity"], method="clopper_pearson"),
    "macro": partial(_report, CLASSES, MATRIX, OF_CLASSES),
    "micro": partial(_report, CLASSES, MATRIX, [*CORE[:2], "f1"], average="micro"),
    "weighted average": partial(_report, CLASSES, MATRIX, [*CORE[:2], "f1"], average="weighted"),
    "macro weights": partial(_report, CLASSES, MATRIX, OF_CLASSES, sample_weight=WEIGHTS),
    "macro clustered": partial(_report, CLASSES, MATRIX, OF_CLASSES, cluster=CLUSTERS),
    "macro stratified": partial(_report, CLASSES, MATRIX, OF_CLASSES, stratified=True),
    "per class": partial(_report, CLASSES, MATRIX, CORE[:5], per_class=True),
    "compare": partial(_compared, Y, P, OLD, CORE),
    "compare alike": partial(_compared, Y, P, P * 0.999 + 0.0005, ["sensitivity", "accuracy"]),
    "compare weights": partial(_compared, Y, P, OLD, CORE, sample_weight=WEIGHTS),
    "compare clustered": partial(_compared, Y, P, OLD, CORE, cluster=CLUSTERS),
    "compare delong": partial(_compared, Y, P, OLD, ["roc_auc"], method="delong"),
    "compare macro": partial(_compared, CLASSES, MATRIX, OLD_MATRIX, ["roc_auc", "log_loss", "f1"]),
    "resampled": partial(_report, Y, P, RESAMPLED),
    "resampled by request": partial(_bootstrapped, ["roc_auc", "sensitivity"]),
    "resampled, many errors": partial(_report, Y, 1 - P, RESAMPLED[1:3]),
    "resampled weights": partial(_report, Y, P, RESAMPLED[:3], sample_weight=WEIGHTS),
    "resampled clustered": partial(_report, Y, P, RESAMPLED[:3], cluster=CLUSTERS),
    "resampled macro": partial(_report, CLASSES, MATRIX, ["ks", "normalized_entropy"]),
    "resampled compare": partial(_compared, Y, P, OLD, ["ks"]),
}


def measure(scenario):
    """By "scenario/metric": the lower end, the upper end and the standard error."""
    return {f"{scenario}/{name}": np.array(ends, float) for name, ends in quietly(SCENARIOS[scenario]).items()}


def recorded():
    return {key: np.array(ends, float) for key, ends in json.loads(FILE.read_text()).items()}


def record(*patterns):
    """Write today's intervals under the keys that match any of these shell patterns."""
    old, lines = recorded() if FILE.exists() else {}, []
    for scenario in SCENARIOS:
        for key, ends in measure(scenario).items():
            chosen = any(fnmatch.fnmatchcase(key, pattern) for pattern in patterns)
            rounded = np.vectorize(lambda x: float(f"{x:.9g}"))(ends if chosen else old[key])
            lines.append(f"{json.dumps(key)}: {json.dumps(rounded.tolist()).replace('NaN', 'null')}")
    FILE.write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    record(*sys.argv[1:])

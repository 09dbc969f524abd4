"""Plots and the command line"""

import atexit
import io
import json
import shutil
import subprocess
import sys
import tempfile
from functools import cache, partial
from pathlib import Path

import pyarrow.csv
import pyarrow.parquet
from matplotlib.figure import Figure
from sklearn import metrics as sklearn

import rocsweep as rs
from bench import data
from bench.workload import Workload

ROWS = 10**7
COMMAND = [sys.executable, "-m", "rocsweep", "report"]

# The point values of the default report, and no intervals. It reads only the two columns, and narrows the labels
# to the type that scikit-learn checks fastest.
SCRIPT = """
import json, sys
import pandas as pd
from sklearn import metrics as m

file, columns = sys.argv[1], ["y", "p"]
frame = pd.read_csv(file, usecols=columns) if file.endswith(".csv") else pd.read_parquet(file, columns=columns)
y, p = frame["y"].to_numpy("int8"), frame["p"].to_numpy()
flags = (p >= 0.5).astype("int8")
tn, fp, fn, tp = m.confusion_matrix(y, flags).ravel().tolist()
precision, recall, f1, _ = m.precision_recall_fscore_support(y, flags)
values = {
    "roc_auc": m.roc_auc_score(y, p), "average_precision": m.average_precision_score(y, p),
    "tp": tp, "fp": fp, "fn": fn, "tn": tn,
    "accuracy": (tp + tn) / len(y), "baseline_accuracy": max(tp + fn, fp + tn) / len(y),
    "balanced_accuracy": recall.mean(), "sensitivity": recall[1], "specificity": recall[0],
    "precision": precision[1], "npv": precision[0], "f1": f1[1],
    "kappa": m.cohen_kappa_score(y, flags), "mcc": m.matthews_corrcoef(y, flags),
    "brier": m.brier_score_loss(y, p), "log_loss": m.log_loss(y, p),
}
print(json.dumps([{"metric": name, "value": float(value)} for name, value in values.items()]))
"""


@cache
def _file(suffix, rows=ROWS):
    folder = Path(tempfile.mkdtemp(prefix="rocsweep-bench-"))
    atexit.register(shutil.rmtree, folder)
    y, p = data.probabilities(rows)
    write = pyarrow.csv.write_csv if suffix == "csv" else pyarrow.parquet.write_table
    write(pyarrow.table({"id": range(rows), "y": y, "p": p}), path := str(folder / f"predictions.{suffix}"))
    return path


def _process(*arguments):
    return partial(subprocess.run, arguments, capture_output=True, check=True)


def _values(process):
    return [record["value"] for record in sorted(json.loads(process.stdout), key=lambda record: record["metric"])]


def _report(file, style="text"):
    return _process(*COMMAND, file, "--truth", "y", "--score", "p", "--format", style)


def _against_pandas(kind, style, at_least):
    """The text also fits the calibration slope and intercept for its findings, which the script does not."""
    return Workload(
        f"Report with intervals{' and findings' * (style == 'text')} on a {kind} file of 10^7 rows, whole process",
        lambda: (_file(kind.lower()),),
        partial(_report, style=style),
        {"pandas and scikit-learn, no intervals": lambda file: _process(sys.executable, "-c", SCRIPT, file)},
        at_least=at_least,
        **({"answer": _values} if style == "json" else {"tolerance": None}),
    )


def _against_a_tenth(kind):
    return Workload(
        f"Report on a {kind} file ten times the size, whole process",
        lambda: (_file(kind.lower()), _file(kind.lower(), ROWS // 10)),
        lambda large, small: _report(large),
        {"10^6 rows": lambda large, small: _report(small)},
        at_most=12,
        tolerance=None,
    )


def _picture(draw):
    """From the rows to a finished PNG."""

    def run(y, s):
        figure = Figure()
        draw(y, s, ax=figure.subplots())
        figure.savefig(io.BytesIO(), format="png")

    return lambda y, s: partial(run, y, s)


def _drawing(title, ours, theirs):
    return Workload(
        f"Draw {title}, 10^7 rows",
        lambda: data.probabilities(ROWS),
        _picture(ours),
        {"scikit-learn": _picture(theirs.from_predictions)},
        tolerance=None,
    )


WORKLOADS = [
    _drawing("the ROC curve", rs.plot.roc, sklearn.RocCurveDisplay),
    _drawing("the precision-recall curve", rs.plot.pr, sklearn.PrecisionRecallDisplay),
    _against_pandas("Parquet", "json", at_least=10),
    _against_pandas("CSV", "json", at_least=5),
    _against_pandas("Parquet", "text", at_least=10),
    _against_pandas("CSV", "text", at_least=5),
    _against_a_tenth("Parquet"),
    _against_a_tenth("CSV"),
    Workload(
        "`rocsweep report --help`, whole process (0.3 s at most)",
        tuple,
        lambda: _process(*COMMAND, "--help"),
        {"`import numpy`": lambda: _process(sys.executable, "-c", "import numpy")},
        at_most=float("inf"),
        tolerance=None,
    ),
]

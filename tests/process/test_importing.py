"""What rocsweep loads into a process, and what it leaves alone."""

import subprocess
import sys

from tests.process.running import LARGE_AUC, run

EXTRAS = {"sklearn", "pandas", "polars", "pyarrow", "torch", "matplotlib", "dask", "click", "rich", "duckdb"}
LOADED = "import sys; print(*{name.partition('.')[0] for name in sys.modules})"


def test_the_import_loads_no_dependency():
    assert set(run("import rocsweep, rocsweep.integrations", LOADED)).isdisjoint({"numpy", "numba", "scipy", *EXTRAS})


def test_computing_loads_no_extra():
    work = """
        import rocsweep as rs
        y, s = [0, 1, 0, 1], [0.1, 0.7, 0.6, 0.9]
        str(rs.evaluate(y, s, confidence_level=0.9, n_resamples=20)), rs.ScoreAccumulator().update(y, s)
        rs.integrations.lightgbm.eval_metric("f1")(y, s), rs.integrations.xgboost.eval_metric("f1")(y, s)
    """
    loaded = set(run(work, LOADED))
    assert "numba" in loaded
    assert loaded.isdisjoint({"lightgbm", "xgboost", *EXTRAS})


def test_no_global_state_changes():
    before = """
        import logging, multiprocessing, os, pickle, random, signal, sys, warnings
        import numpy as np
        import scipy.special  # adds a filter for its own class of warning, whoever imports it

        def state():
            return {
                "seeds": (random.getstate(), pickle.dumps(np.random.get_state())),
                "warnings": (list(warnings.filters), warnings.showwarning, np.geterr()),
                "environment": dict(os.environ),
                "start_method": multiprocessing.get_start_method(allow_none=True),
                "interpreter": (sys.getrecursionlimit(), sys.excepthook, signal.getsignal(signal.SIGINT), sys.path[:]),
                "output": (np.get_printoptions(), logging.root.level, logging.root.handlers[:]),
            }

        before = state()
    """
    after = """
        y, s = np.arange(200) % 2, np.linspace(0, 1, 200)
        rs.evaluate(y, s, confidence_level=0.95, n_resamples=50), rs.bootstrap(y, s, n_resamples=50)
        rs.set_num_threads(3)
        print(is_right(), *(name for name, value in state().items() if value != before[name]))

        import numba
        try:
            print(numba.threading_layer())
        except ValueError:
            print("idle")
    """
    assert run(before, LARGE_AUC, after) == ["True", "idle"]


def test_strict_mypy_sees_precise_types(tmp_path):
    (tmp_path / "user.py").write_text(
        """
from typing import Any, assert_type

import numpy as np
from numpy.typing import NDArray

import rocsweep as rs
from rocsweep import plot
from rocsweep.integrations.lightgbm import eval_metric

y, s = [0, 1], [0.1, 0.9]
assert_type(rs.roc_auc_score(y, s), float)
assert_type(rs.f1_score(y, y), float)
assert_type(rs.log_loss(np.array(y), tuple(s), labels=range(2), sample_weight=None), float)
assert_type(rs.evaluate(y, s)["roc_auc"].low, float)
assert_type(rs.evaluate(y, s, by=["a", "b"])["roc_auc"].value, NDArray[np.float64])
assert_type(rs.bootstrap(y, s), rs.Estimate[float])
assert_type(rs.ScoreAccumulator().merge(rs.ScoreAccumulator()), rs.ScoreAccumulator)
stream = rs.ScoreAccumulator()
assert_type(rs.threshold_table(stream, ["f1"], thresholds=0.5), rs.ThresholdTable | Any)
assert_type(rs.best_threshold(stream, "recall", at_least={"precision": 0.9}), rs.OperatingPoint | Any)
assert_type(rs.curve_band(stream, curve="pr"), rs.CurveBand | Any)
plot.roc(stream), plot.calibration(stream), plot.confusion(stream), plot.thresholds(stream)
assert_type(rs.get_num_threads(), int)
assert_type(eval_metric("f1")(y, s), tuple[str, float, bool])

# Strict mode reports a needless ignore, so each of these mistakes must be caught.
rs.f1_score(y, 0.5)  # type: ignore[call-overload]
plot.roc(rs.ConfusionCounter())  # type: ignore[arg-type]
rs.log_loss(None, s)  # type: ignore[arg-type]
rs.roc_auc(y, s)  # type: ignore[attr-defined]
rs.evaluate(y, s, score_type="odds")  # type: ignore[call-overload]
rs.bootstrap(y, s, n_resamples="many")  # type: ignore[call-overload]
"""
    )
    # Following these would take minutes, and no type above comes from them.
    skipped = ",".join(f"{name}.*" for name in ("torch", "torchmetrics", "dask", "distributed", "polars", "matplotlib"))
    (tmp_path / "mypy.ini").write_text(f"[mypy]\n[mypy-{skipped}]\nfollow_imports = skip\n")
    command = [sys.executable, "-m", "mypy", "--strict", "user.py"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr

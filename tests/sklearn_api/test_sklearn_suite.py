"""scikit-learn's own tests, from the installed package, with our functions in the place of theirs."""

import fnmatch
import importlib
import inspect
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from sklearn import calibration, metrics

import rocsweep as rs

# The cases that may fail: what the failure must say, and why it is allowed. Beyond these, only the wording of
# messages may differ, which sklearn_plugin.py does not compare.
EXCUSED = {
    "test_brier_score_loss_binary": ("pos_label must say", "the greater label is not taken as positive"),
    "test_precision_recall_curve_toydata*": ("nan location mismatch", "an undefined ranking metric is NaN"),
    "test_det_curve_bad_input*Only one class*": ("DID NOT RAISE", "an undefined ranking metric is NaN"),
    "test_confusion_matrix_dtype": ("== -2", "it expects a count to overflow"),
    "test_*_implicit_bytes_pos_label*": ("pos_label must say", "the message: bytes need pos_label, like any text"),
    "test_*_deprecation": ("FutureWarning", "deprecated arguments are not taken"),
}
MODULES = ["sklearn.metrics.tests.test_ranking", "sklearn.metrics.tests.test_classification"]
CALIBRATION = "sklearn.tests.test_calibration::test_calibration_curve"


@pytest.fixture(scope="module")
def outcomes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sklearn")
    command = [sys.executable, "-m", "pytest", "-q", "--tb=line", "-p", "tests.sklearn_api.sklearn_plugin", "--pyargs"]
    command += [*MODULES, *(CALIBRATION + ending for ending in ("", "_pos_label", "_pos_label_error_str"))]
    command += ["-p", "no:cacheprovider", "-k", "not array_api"]  # those test scikit-learn's dispatch to devices
    folders = Path(__file__).parents[2], Path(rs.__file__).parents[1]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, folders))}
    run = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, check=False)
    assert run.returncode in (0, 1), run.stdout + run.stderr
    return json.loads((folder / "outcomes.json").read_text())


def _excuses(name, error):
    return [pattern for pattern, (says, _) in EXCUSED.items() if fnmatch.fnmatchcase(name, pattern) and says in error]


def test_every_case_passes_or_is_excused(outcomes):
    assert sum(outcome["reached"] for outcome in outcomes.values()) > 400
    errors = {name: outcome["error"] for name, outcome in outcomes.items() if outcome["error"]}
    assert {name: error for name, error in errors.items() if not _excuses(name, error)} == {}


@pytest.mark.parametrize("pattern", EXCUSED)
def test_no_excuse_is_stale(outcomes, pattern):
    covered = [outcome["error"] for name, outcome in outcomes.items() if fnmatch.fnmatchcase(name, pattern)]
    assert covered
    assert all(covered)


def test_the_plugin_leaves_this_process_alone():
    importlib.import_module("tests.sklearn_api.sklearn_plugin")
    assert metrics.roc_auc_score is not rs.roc_auc_score
    assert pytest.raises.__module__.startswith("_pytest")


def test_the_signatures_are_theirs_plus_pos_label():
    def described(function):
        return {p.name: (p.kind, repr(p.default)) for p in inspect.signature(function).parameters.values()}

    shared = [getattr(m, name) for m in (metrics, calibration) for name in rs.__all__ if hasattr(m, name)]
    assert len(set(shared)) >= 30
    for theirs in shared:
        expected, ours = described(theirs), described(getattr(rs, theirs.__name__))
        if "y_proba" in expected and expected.pop("y_pred", None):  # the deprecated name
            expected["y_proba"] = ours["y_proba"]
        if theirs is metrics.confusion_matrix_at_thresholds:  # passing its options by position is deprecated
            assert list(ours) == ["y_true", "y_score", "pos_label", "sample_weight"]
            continue
        if "pos_label" not in expected:
            ours.pop("pos_label", None)
        if theirs is metrics.average_precision_score:
            del ours["labels"]
        assert list(ours.items()) == list(expected.items()), theirs.__name__

"""Call rocsweep on arrays that change under it. `test_rewritten_input.py` runs this with bounds checks on."""

import contextlib
import itertools
import sys
import threading
import warnings

import numpy as np
import scipy.sparse

import rocsweep as rs
from tests.support.paths import PATHS, tuned

ROWS = 24
_rng = np.random.default_rng(0)
y, s = np.arange(ROWS) % 2, _rng.random(ROWS)
classes, matrix = np.arange(ROWS) % 3, _rng.dirichlet(np.ones(3), ROWS)
keys, weights = np.arange(ROWS) % 4, _rng.uniform(1, 2, ROWS)
sparse = scipy.sparse.csr_array((matrix > 0.3).astype(int))

# Each call, and the arrays to rewrite during it.
CALLS = {
    "auc": (lambda: rs.roc_auc_score(y, s), [y, s]),
    "weighted curve": (lambda: rs.roc_curve(y, s, sample_weight=weights), [s]),
    "groups": (lambda: rs.evaluate(y, s, ["roc_auc"], by=keys), [keys, s]),
    "calibration": (lambda: rs.evaluate(y, s, ["ece"]), [s]),
    "clusters": (lambda: rs.bootstrap(y, s, cluster=keys, n_resamples=4, method="percentile", rng=0), [keys, s]),
    "clusters in groups": (
        lambda: rs.evaluate(y, s, ["average_precision"], by=classes, cluster=keys, confidence_level=0.9),
        [s],
    ),
    "several classes": (lambda: rs.evaluate(classes, matrix, ["accuracy", "log_loss"]), [classes]),
    "confusion": (lambda: rs.confusion_matrix(classes, keys, labels=[2, 0]), [classes]),
    "log loss": (lambda: rs.log_loss(classes, matrix), [classes]),
    "top k": (lambda: rs.top_k_accuracy_score(classes, matrix), [classes]),
    "one against one": (lambda: rs.roc_auc_score(classes, matrix, multi_class="ovo"), [classes, matrix]),
    "sparse": (lambda: rs.multilabel_confusion_matrix(sparse, sparse), [sparse.indices, sparse.indptr]),
}


def replacements(array):
    """The top of the valid range in every row, and values beyond it."""
    return [array.max(), 1e6, np.nan] if array.dtype.kind == "f" else [array.max(), 10**6, -(10**6)]


def stays_in_bounds(call):
    """A number or an error will do, except the one that Numba's bounds checks raise."""
    try:
        call()
    except Exception as error:
        return str(error) != "index is out of bounds"
    return True


@contextlib.contextmanager
def rewriting_at(step, array, value):
    """Fill `array` as the given step starts. A step is a call of a kernel, which Python sees as one of its own."""
    original, steps = array.copy(), itertools.count()
    reached = []

    def watch(frame, event, _):
        if event == "call" and "kernels" in frame.f_code.co_filename and next(steps) == step:
            array[...] = value
            reached.append(step)

    sys.setprofile(watch)
    try:
        yield reached
    finally:
        sys.setprofile(None)
        array[...] = original


def between_kernels():
    """The calls that leave their bounds when an array is rewritten before some kernel, and how many rewrites ran."""
    rs.set_num_threads(1)
    failed, rewrites = set(), 0
    for limits, (name, (call, arrays)) in itertools.product([{}, PATHS["ranges"] | {"BLOCK_ROWS": 9}], CALLS.items()):
        with tuned(**limits), warnings.catch_warnings(action="ignore"):
            call()
            for array, value in [(one, new) for one in arrays for new in replacements(one)]:
                for step in itertools.count():
                    with rewriting_at(step, array, value) as reached:
                        if not stays_in_bounds(call):
                            failed.add(name)
                    if not reached:
                        break
                    rewrites += 1
    return sorted(failed), rewrites


def within_kernels():
    """The same with a real thread, which also reaches the gap between two loops of one kernel."""
    rng, rows = np.random.default_rng(0), 300_000
    labels, scores, groups = np.arange(rows) % 2, rng.normal(size=rows), np.arange(rows) % 2000
    columns, stop = rng.dirichlet(np.ones(3), rows), threading.Event()
    states = [(scores, [np.abs(scores), -np.abs(scores), scores.copy()]), (groups, [groups << 20, groups.copy()])]

    def rewrite():
        while not stop.is_set():
            for array, contents in states:
                for content in contents:
                    array[:] = content

    counter, guesses = rs.ConfusionCounter([0, 1, 2]), np.arange(rows) % 3
    states.append((guesses, [guesses << 20, guesses.copy()]))
    calls = {
        "counter": lambda: counter.update(labels, guesses),
        "auc": lambda: rs.roc_auc_score(labels, scores),
        "few rows": lambda: rs.roc_auc_score(labels[:100_000], scores[:100_000]),
        "weighted": lambda: rs.roc_auc_score(labels, scores, sample_weight=columns[:, 0]),
        "groups": lambda: rs.evaluate(labels, scores, ["roc_auc"], by=groups),
    }
    writer = threading.Thread(target=rewrite)
    writer.start()
    try:
        with warnings.catch_warnings(action="ignore"):
            return [name for name, call in calls.items() if not all(stays_in_bounds(call) for _ in range(15))]
    finally:
        stop.set()
        writer.join()

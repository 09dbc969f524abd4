"""A thread that flushes subnormal floats to zero gets the same results as any other, and keeps its mode."""

import contextlib
import pickle
import threading

import numpy as np
import pytest
import torch

import rocsweep as rs
from rocsweep import threads
from rocsweep.sorting.keyed import score_order


def streamed(y, s):
    first, second = rs.ScoreAccumulator(), rs.ScoreAccumulator()
    for accumulator, rows in ((first, slice(100)), (first, slice(100, 200)), (second, slice(200, None))):
        accumulator.update(y[rows], s[rows])
    return first.merge(pickle.loads(pickle.dumps(second))).evaluate("roc_auc")["roc_auc"].value


CALLS = {
    "stream": streamed,
    "auc": rs.roc_auc_score,
    "weighted precision": lambda y, s: rs.average_precision_score(y, s, sample_weight=1.0 + np.arange(len(y)) % 3),
    "curve": rs.roc_curve,
    "interval": lambda y, s: rs.evaluate(y, s, ["roc_auc"], confidence_level=0.95)["roc_auc"].low,
    "groups": lambda y, s: rs.evaluate(y, s, ["roc_auc"], by=np.arange(len(y)) % 2)["roc_auc"].value,
    "threshold": lambda y, s: rs.evaluate(y, s, ["recall"], threshold=s[0])["recall"].value,
    "order": lambda y, s: score_order(s, 0)[0],  # as the worker of another library reaches it
}


@contextlib.contextmanager
def flushing():
    if not torch.set_flush_denormal(True):
        pytest.skip("this processor cannot flush")
    try:
        yield
    finally:
        torch.set_flush_denormal(False)


def flushes(smallest=np.nextafter(0.0, 1.0)):  # noqa: B008
    return bool(smallest + smallest == 0)


@pytest.fixture(params=[np.float32, np.float64])
def rows(request):
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=300)
    return y, (rng.integers(1, 500, 300) + 200 * y).astype(request.param) * np.finfo(request.param).smallest_subnormal


@pytest.mark.parametrize("name", CALLS)
def test_results_are_unchanged(name, rows, path):
    expected = CALLS[name](*rows)
    with flushing():
        found = CALLS[name](*rows)
        assert flushes()
    np.testing.assert_array_equal(found, expected)


def test_the_mode_comes_back_after_an_error():
    with flushing():
        with pytest.raises(ValueError, match="same length"):
            rs.roc_auc_score([0, 1], [0.5])
        assert flushes()


def test_threads_that_start_from_a_flushing_one_do_not_flush(monkeypatch):
    monkeypatch.setenv("ROCSWEEP_NUM_THREADS", "5")  # a size of its own, so that the pool is new
    together = threading.Barrier(5)

    def task(_):
        together.wait(60)
        return flushes()

    with flushing():
        assert threads.run(task, range(5), rows=10**9) == [False] * 5


def test_public_names_pickle_as_themselves():
    for name in rs.__all__:
        assert pickle.loads(pickle.dumps(getattr(rs, name))) is getattr(rs, name)

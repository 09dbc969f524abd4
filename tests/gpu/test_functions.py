"""The areas, the confusion matrix and the accumulators, against the definitions and against the host."""

from fractions import Fraction
from unittest import mock

import numpy as np
import pytest
import torch
from hypothesis import given
from sklearn import metrics as sklearn

import rocsweep as rs
from rocsweep.engines import torch as gpu
from rocsweep.engines.torch import tensors
from tests.gpu.pretend import Pretend, without_copying
from tests.naive import ranking as naive
from tests.support.checks import assert_close, quietly
from tests.support.strategies import EVERY_DTYPE, samples, simulated

DTYPES = [dtype for dtype in EVERY_DTYPE if dtype not in (np.uint16, np.uint32, np.uint64)]
Y, P = simulated(3000)
RNG = np.random.default_rng(0)
TRUE, PREDICTED = RNG.integers(0, 4, (2, 3000))
MATRIX, WEIGHTS = RNG.random((3000, 4)).round(2), RNG.uniform(0, 2, 3000)


@given(sample=samples(DTYPES))
def test_areas_match_their_definitions(to_device, sample):
    rows, (y, s, w) = naive.rows(*sample), to_device(*sample)
    for name, options, exact in [
        ("roc_auc_score", {}, naive.roc_auc(rows)),
        ("roc_auc_score", {"max_fpr": 0.25}, naive.partial_auc(rows, (0, 0.25), standardized=True)),
        ("average_precision_score", {}, naive.average_precision(rows)),
    ]:
        assert_close(quietly(without_copying, getattr(rs, name), y, s, sample_weight=w, **options), exact)


@pytest.mark.parametrize(
    ("y", "s", "w", "auc"),
    [
        ([1, 0, 1], [0.9, 0.5, 0.1], np.float32([2**24, 1, 1]), Fraction(2**24, 2**24 + 1)),
        ([0, 0, 1, 1], torch.tensor([30, 31, 32, 33], dtype=torch.bfloat16), None, 1),
        ([True, False], [0.0, -0.0], None, 0.5),
        ([-1, 1, -1, 1], [-np.inf, 0.3, np.inf, np.inf], None, 5 / 8),
        ([0, 1], [2**60, 2**60 + 1], None, 1),
        ([[0.0], [1.0]], torch.tensor([[0.2], [0.1]], requires_grad=True), None, 0),
    ],
)
def test_known_cases(to_device, y, s, w, auc):
    y, s, w = to_device(y, s, w)
    assert_close(without_copying(rs.roc_auc_score, y, s, sample_weight=w), auc)


def test_long_sums_of_weights_do_not_drift(to_device):
    rows = 10**6
    y, s, w = to_device(np.arange(rows) % 2, np.arange(rows) % 4 // 3, np.where(np.arange(rows) % 4 == 1, 0.1, 0.7))
    assert_close(without_copying(rs.roc_auc_score, y, s, sample_weight=w), (0.7 + 0.1 / 2) / 0.8)
    assert_close(
        without_copying(rs.confusion_matrix, y, s, sample_weight=w), np.array([[1.4, 0], [0.1, 0.7]]) * rows / 4
    )


def test_tiny_weights_at_the_top_are_not_lost_beside_large_ones(to_device):
    sample = [0, 1, 0, 1, 0], [5, 4, 3, 2, 1], np.array([1e-30, 1e-30, 3e-30, 1e-30, 1e30])
    y, s, w = to_device(*sample)
    assert_close(
        without_copying(rs.average_precision_score, y, s, sample_weight=w), naive.average_precision(naive.rows(*sample))
    )


@pytest.mark.parametrize("average", ["macro", "weighted", "micro", None])
def test_each_class_against_the_rest(to_device, average):
    y, s, w = to_device(TRUE + 5, MATRIX, WEIGHTS)
    for name, options in [("roc_auc_score", {"multi_class": "ovr"}), ("average_precision_score", {})]:
        expected = getattr(rs, name)(TRUE, MATRIX, sample_weight=WEIGHTS, average=average, **options)
        assert_close(without_copying(getattr(rs, name), y, s, sample_weight=w, average=average, **options), expected)


@pytest.mark.parametrize("weights", [None, WEIGHTS * (TRUE != 2), TRUE], ids=["plain", "weighted", "whole"])
@pytest.mark.parametrize("options", [{}, {"labels": [3, 0, 9]}, {"normalize": "true"}], ids=str)
@pytest.mark.parametrize("spread", [1, -(10**12), 3.0])
def test_confusion_matrix(to_device, weights, options, spread):
    y, predicted, w = to_device(TRUE * spread, PREDICTED * spread, weights)
    found = without_copying(rs.confusion_matrix, y, predicted, sample_weight=w, **options)
    expected = sklearn.confusion_matrix(TRUE * spread, PREDICTED * spread, sample_weight=weights, **options)
    assert found.dtype == expected.dtype
    assert_close(found, expected)


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
@pytest.mark.parametrize(("weights", "counts"), [(None, None), (TRUE / 2, None), (None, TRUE), (TRUE / 2, PREDICTED)])
def test_accumulators_take_the_distinct_rows(to_device, dtype, weights, counts):
    scores = torch.tensor(P.round(1), dtype=dtype)
    assert len(gpu.compact(*to_device(Y, scores, weights, counts))[0]) <= 2 * 11 * 4
    for make, second in [
        (lambda: rs.ScoreAccumulator(threshold=0.7), scores),
        (lambda: rs.ThresholdCounter([0.3, 0.7]), scores),
        (rs.ConfusionCounter, scores > 0.5),
    ]:
        reports = []
        for y, s, w, c in (to_device(Y, second, weights, counts), (Y, second, weights, counts)):
            accumulator = make()
            accumulator.update(y, s, w, counts=c)
            reports.append(accumulator.evaluate(confidence_level=0.95).to_dict())
        for column in ("value", "std_error", "n"):
            assert_close(reports[0][column], reports[1][column], 1e-9)


def test_a_batch_that_would_not_shrink_is_copied_as_it_is(to_device):
    y, s, w, counts = gpu.compact(*to_device(Y, P, None, None))
    assert (y.tolist(), s.tolist(), w, counts) == (Y.tolist(), P.tolist(), None, None)


def changed(array, value):
    return np.where(np.arange(len(array)) == 7, value, array)


@pytest.mark.parametrize(
    "arrays",
    [
        (Y, changed(P, np.nan), None),
        (changed(Y, np.nan), P, None),
        (changed(Y, 2), P, None),
        (Y + 1, P, None),
        (P, Y, None),
        (Y[1:], P, None),
        (Y[:0], P[:0], None),
        (Y, P, changed(WEIGHTS, -1)),
        (Y, P, changed(WEIGHTS, np.inf)),
        (Y, P, 0 * WEIGHTS),
        (TRUE, MATRIX[:, :3], None),
    ],
)
def test_bad_input_gets_the_hosts_error(to_device, arrays):
    for function in (rs.roc_auc_score, rs.evaluate, rs.bootstrap, rs.ScoreAccumulator().update):
        messages = []
        for y, s, w in (arrays, to_device(*arrays)):
            try:
                function(y, s, sample_weight=w)
                messages.append(None)  # a stream takes empty batches
            except ValueError as error:
                messages.append(str(error))
        assert messages[0] == messages[1]
        assert messages[0] or function.__name__ == "update"


def test_small_and_mixed_input_is_left_to_the_host(to_device, monkeypatch):
    y, s = to_device(Y, P)
    expected = rs.roc_auc_score(Y, P)
    assert rs.roc_auc_score(Y, s) == expected
    monkeypatch.setattr(tensors, "MIN_ROWS", len(Y) + 1)
    Pretend.copied = 0
    assert rs.roc_auc_score(y, s) == expected
    assert Pretend.copied == 2 * len(Y) * isinstance(y, Pretend)


def test_a_full_device_leaves_the_work_to_the_host(to_device):
    y, s = to_device(Y, P.round(1))
    with mock.patch("torch.unique", side_effect=torch.cuda.OutOfMemoryError) as unique:
        assert rs.roc_auc_score(y, s) == rs.roc_auc_score(Y, P.round(1))
        assert len(gpu.compact(y, s, None, None)[0]) == len(Y)
    assert unique.call_count == 2
    with mock.patch("rocsweep.engines.torch.engine.summarize", side_effect=torch.cuda.OutOfMemoryError):
        assert rs.roc_auc_score(y, s) == rs.roc_auc_score(Y, P.round(1))


@pytest.mark.parametrize("to_device", ["pretend"], indirect=True)
def test_the_host_does_not_wait_for_each_class(to_device):
    waits = []
    for classes in (3, 40):
        y, s = to_device(np.arange(120) % classes, RNG.normal(size=(120, classes)))
        Pretend.waits = 0
        quietly(without_copying, rs.evaluate, y, s, score_type="logit")
        waits.append(Pretend.waits)
    assert waits[0] == waits[1] > 0


@pytest.mark.parametrize("to_device", ["pretend"], indirect=True)
def test_only_small_results_come_back_and_the_input_is_untouched(to_device):
    arrays = (*simulated(20_000), RNG.random(20_000))
    y, s, w = to_device(*(array.copy() for array in arrays))
    for call in [
        lambda: rs.roc_auc_score(y, s),
        lambda: rs.average_precision_score(y, s, sample_weight=w),
        lambda: rs.confusion_matrix(y, s > 0.5),
        lambda: rs.evaluate(y, s, sample_weight=w, confidence_level=0.95),
        lambda: rs.ConfusionCounter().update(y, s > 0.5),
    ]:
        Pretend.copied = 0
        call()
        assert 0 < Pretend.copied < 200
    for tensor, array in zip((y, s, w), arrays, strict=True):
        np.testing.assert_array_equal(tensor.cpu(), array)

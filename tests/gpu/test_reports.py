"""`evaluate` and `bootstrap` give on the device what they give on the host, replicates included."""

from unittest import mock

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import rocsweep as rs
from rocsweep.metrics import losses
from tests.gpu.pretend import without_copying
from tests.naive import ranking as naive
from tests.support.checks import assert_close, quietly
from tests.support.strategies import FLOATS, samples, simulated

ROWS = 14_000  # enough for Poisson draws
Y, P = simulated(ROWS)
P = P.round(4)
RNG = np.random.default_rng(0)
WEIGHTS, COUNTS = RNG.uniform(0, 2, ROWS) * (RNG.random(ROWS) > 0.1), RNG.integers(0, 4, ROWS)
CLASSES = RNG.integers(0, 4, ROWS)
LOGITS = (RNG.normal(size=(ROWS, 4)) + np.eye(4)[CLASSES]).round(1)
SOFTMAX = np.exp(LOGITS) / np.exp(LOGITS).sum(axis=1, keepdims=True)
SUMS = ["brier", "log_loss", "observed_expected", "discrimination_slope", "mann_whitney_u"]


def both(function, to_device, y, s, *arguments, stays=True, **options):
    """The device's result and the host's. If the data `stays`, it must not be copied."""
    moved = {name: to_device(options[name])[0] for name in options.keys() & {"sample_weight", "counts"}}
    call = (without_copying, getattr(rs, function)) if stays else (getattr(rs, function),)
    found = quietly(*call, *to_device(y, s), *arguments, **(options | moved))
    return found, quietly(getattr(rs, function), y, s, *arguments, **options)


def assert_same_estimate(found, expected):
    assert np.asarray(found.value).dtype == np.asarray(expected.value).dtype
    assert_close(found.value, expected.value)
    for field in ("low", "high", "std_error"):
        assert_close(getattr(found, field), getattr(expected, field), 1e-8)
    np.testing.assert_equal(
        (found.method, found.n, found.n_undefined), (expected.method, expected.n, expected.n_undefined)
    )
    assert (found.replicates is None) == (expected.replicates is None)
    if expected.replicates is not None:
        assert_close(found.replicates, expected.replicates)


def assert_same_report(found, expected):
    assert list(found) == list(expected)
    for name in expected:
        assert_same_estimate(found[name], expected[name])
    for field in ("n", "score_type", "threshold", "higher_is_positive", "pos_label", "labels", "average", "notes"):
        np.testing.assert_equal(getattr(found, field), getattr(expected, field))
    assert (found.confusion is None) == (expected.confusion is None)
    if expected.confusion is not None:
        assert found.confusion.matrix.dtype == expected.confusion.matrix.dtype
        assert_close(found.confusion.matrix, expected.confusion.matrix)
    if expected.class_entries:
        assert_same_report(found.per_class, expected.per_class)


@given(
    sample=samples(FLOATS, probabilities=True),
    higher=st.booleans(),
    threshold=st.sampled_from([0.7, 0.35, np.float64(0.7)]),
)
def test_probabilities(to_device, sample, higher, threshold):
    options = {"sample_weight": sample.w, "higher_is_positive": higher, "threshold": threshold}
    for metrics in (None, SUMS, ["ks", "ece", "roc_auc", "f1"]):
        assert_same_report(*both("evaluate", to_device, sample.y, sample.s, metrics, **options))


@given(
    sample=samples([np.float64, np.float32, np.int64, np.uint8], weighted=True, whole=True),
    higher=st.booleans(),
    data=st.data(),
)
def test_scores_with_counts(to_device, sample, higher, data):
    threshold = data.draw(st.sampled_from(sample.s.tolist()))
    options = {"counts": sample.w, "higher_is_positive": higher, "threshold": threshold, "score_type": "score"}
    found, expected = both("evaluate", to_device, sample.y, sample.s, **options)
    assert_same_report(found, expected)
    if higher:
        cells = naive.cells(naive.rows(*sample), threshold)
        assert tuple(found[name].value for name in ("tp", "fp", "fn", "tn")) == cells


@pytest.mark.parametrize(
    ("y", "s", "options"),
    [
        (Y, LOGITS[:, 0] * 300, {"score_type": "logit"}),
        (Y, LOGITS[:, 0], {"score_type": "logit", "higher_is_positive": False, "metrics": SUMS}),
        (Y == 1, torch.tensor(P, dtype=torch.bfloat16), {"threshold": 0.7}),
        (Y, P > 0.5, {"pos_label": 0, "stays": False}),
        (Y, 1 - P, {"missing": "drop"}),
        (CLASSES, P, {"pos_label": {0, 3}}),
        (Y * 0, P, {}),
        (Y + 3, LOGITS[:, :2], {"score_type": "logit", "pos_label": 3}),
        (Y, np.c_[1 - P, P], {}),
        (CLASSES, SOFTMAX.astype(np.float32), {"sample_weight": WEIGHTS, "average": "weighted"}),
        (CLASSES, LOGITS * 100, {"score_type": "logit", "counts": COUNTS}),
        (CLASSES, -LOGITS, {"higher_is_positive": False, "score_type": "score"}),
        (CLASSES, SOFTMAX, {"average": "micro", "counts": COUNTS, "metrics": ["roc_auc", "ece", "brier", "f1"]}),
        (CLASSES, SOFTMAX, {"sample_weight": WEIGHTS, "metrics": ["log_loss", "brier"], "confidence_level": 0.9}),
        (CLASSES % 3, SOFTMAX, {"labels": [2, 9, 0, 1]}),
    ],
)
def test_ways_to_read_the_data(to_device, y, s, options):
    assert_same_report(*both("evaluate", to_device, y, s, **options))


def test_pair_counts_do_not_overflow(to_device):
    counts = np.array([3, 1, 1, 3]) * 10**12
    found, _ = both("evaluate", to_device, [1, 1, 0, 0], [1.0, 0, 1, 0], counts=counts, confidence_level=0.95)
    assert 0.7499 < found["roc_auc"].low < found["roc_auc"].value == 0.75 < found["roc_auc"].high < 0.7501
    assert found["tp"].value == 3 * 10**12


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"sample_weight": WEIGHTS, "higher_is_positive": False},
        {"counts": COUNTS, "score_type": "score"},
        {"sample_weight": WEIGHTS, "counts": COUNTS, "threshold": 0.99},
        {"metrics": ["roc_auc", "gini"], "method": "delong"},
        {"metrics": ["recall", "accuracy"], "method": "wilson"},
        {"metrics": ["normalized_entropy", "roc_auc"]},
        {"method": "percentile", "stays": False},
        {"method": "bca", "sample_weight": WEIGHTS, "stays": False},
    ],
    ids=lambda options: "-".join(options),
)
def test_intervals(to_device, options):
    assert_same_report(*both("evaluate", to_device, Y, P, confidence_level=0.9, n_resamples=50, rng=1, **options))


@pytest.mark.parametrize("metric", ["roc_auc", "average_precision", "log_loss", "f1", "tp"])
@pytest.mark.parametrize(
    ("scores", "options"),
    [(P, {}), (P, {"method": "bca"}), (P, {"sample_weight": WEIGHTS}), (P.round(1), {"method": "basic"})],
    ids=["auto", "bca", "weighted", "few scores"],
)
def test_bootstrap(to_device, metric, scores, options):
    assert_same_estimate(
        *both("bootstrap", to_device, Y, scores, metric, stays=False, n_resamples=150, rng=2, **options)
    )


def test_replicates_that_lose_the_rare_class_are_counted(to_device):
    found, expected = both(
        "bootstrap", to_device, np.arange(ROWS) == 0, P, "average_precision", stays=False, n_resamples=99, rng=0
    )
    assert_same_estimate(found, expected)
    assert found.n_undefined > 10


@pytest.mark.parametrize(
    "options", [{}, {"stratified": True}, {"counts": COUNTS}, {"metric": "ks"}], ids=lambda options: "-".join(options)
)
def test_a_generator_is_advanced_once_wherever_the_work_is_done(to_device, options):
    generators = np.random.default_rng(0), np.random.default_rng(0)
    moved = {"counts": to_device(COUNTS)[0]} if "counts" in options else options
    found = rs.bootstrap(*to_device(Y, P), n_resamples=20, rng=generators[0], **moved)
    assert_same_estimate(found, rs.bootstrap(Y, P, n_resamples=20, rng=generators[1], **options))
    assert generators[0].random() == generators[1].random()


def test_what_the_device_leaves_to_the_host_still_works(to_device):
    y, s, by, classes, holed = to_device(Y, P, CLASSES, CLASSES, np.where(COUNTS == 0, np.nan, P))
    assert_same_report(rs.evaluate(y, s, by=by), rs.evaluate(Y, P, by=CLASSES))
    assert_same_report(rs.evaluate(classes, by, score_type="label"), rs.evaluate(CLASSES, CLASSES, score_type="label"))
    assert rs.evaluate(y, holed, missing="drop").dropped == (COUNTS == 0).sum()
    assert list(rs.evaluate(y, s, iter(["ks"]), confidence_level=0.9, n_resamples=9)) == ["ks"]


def test_a_pair_of_logits_may_hold_an_infinity(to_device):
    logits = np.array([[-np.inf, 0], [1, 0], [0, 2]])
    assert rs.evaluate(*to_device([1, 0, 1], logits), "roc_auc", score_type="logit")["roc_auc"].value == 1


@pytest.mark.parametrize(("y", "s"), [(Y, P), (CLASSES, SOFTMAX)], ids=["binary", "multiclass"])
def test_a_term_with_no_form_for_tensors_has_its_own_value(to_device, y, s):
    with (
        mock.patch.dict(vars(losses.LOG_LOSS), on_device=None),
        mock.patch.dict(vars(losses.ROW_SQUARED_ERROR), on_device=None),
    ):
        options = {"sample_weight": WEIGHTS, "confidence_level": 0.9, "stays": s.ndim == 1}
        assert_same_report(*both("evaluate", to_device, y, s, ["log_loss", "brier", "f1"], **options))

import math
from fractions import Fraction

import numpy as np
import pytest
import torch
from hypothesis import assume, given
from hypothesis import strategies as st
from sklearn import calibration as sklearn_calibration
from sklearn import metrics as sklearn

import rocsweep as rs
from tests.naive import classes as naive
from tests.sklearn_api.strategies import score_tables
from tests.support import reference
from tests.support.checks import assert_close
from tests.support.strategies import FLOATS, samples, simulated

LOSSES = [rs.brier_score_loss, rs.log_loss, rs.d2_brier_score, rs.d2_log_loss_score]


def _check_losses(y, proba, table, w, labels, epsilon=2**-52):
    options, columns = {"sample_weight": w, "labels": labels}, y.tolist()
    brier = naive.brier(columns, table, w)
    assert_close(rs.brier_score_loss(y, proba, **options), brier / 2 if len(labels) == 2 else brier)
    assert_close(rs.brier_score_loss(y, proba, scale_by_half=False, **options), brier)
    log_loss = naive.log_loss(columns, table, w, Fraction(epsilon))
    assert_close(rs.log_loss(y, proba, **options), log_loss)
    assert_close(rs.log_loss(y, proba, normalize=False, **options), log_loss * sum(naive.exact_weights(w, len(y))))
    if len(set(y if w is None else y[w > 0])) > 1:
        assert_close(rs.d2_brier_score(y, proba, **options), naive.skill(naive.brier, columns, table, w))
        if epsilon == 2**-52:
            assert_close(rs.d2_log_loss_score(y, proba, **options), naive.skill(naive.log_loss, columns, table, w))


@given(samples(FLOATS, probabilities=True))
def test_binary_losses_match_the_definitions(path, sample):
    y, p, w = sample
    table = [[1 - Fraction(value), Fraction(value)] for value in p.tolist()]
    _check_losses(y, p, table, w, [0, 1], float(np.finfo(np.promote_types(p.dtype, np.float32)).eps))


@given(score_tables(probabilities=True), st.sampled_from("CF"))
def test_multiclass_losses_match_the_definitions(path, sample, order):
    y, table, w = sample
    _check_losses(y, np.asarray(table, order=order), table.tolist(), w, list(range(table.shape[1])))


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize("one_hot", [True, False])
def test_true_classes_may_be_an_indicator_matrix(loss, one_hot):
    rng = np.random.default_rng(0)
    y = np.eye(3, dtype=int)[np.arange(20) % 3] if one_hot else rng.integers(0, 2, (20, 3))
    p, w = rng.dirichlet(np.ones(3), 20), rng.random(20)
    assert_close(loss(y, p, sample_weight=w), getattr(sklearn, loss.__name__)(y, p, sample_weight=w))


@pytest.mark.parametrize("loss", LOSSES)
def test_the_positive_class_is_never_guessed(loss):
    y, p = ["fraud", "ok", "fraud", "ok"], [0.9, 0.2, 0.7, 0.1]
    for labels in (None, ["fraud", "ok"]):
        with pytest.raises(ValueError, match="pos_label must say"):
            loss(y, p, labels=labels)
        assert loss(y, p, labels=labels, pos_label="fraud") == loss([1, 0, 1, 0], p)


def test_log_loss_is_clipped_by_the_dtype():
    for dtype in (torch.bfloat16, torch.float16, torch.float32, torch.float64):
        epsilon = min(torch.finfo(dtype).eps, 2**-23)
        assert_close(rs.log_loss([0, 1], torch.tensor([1, 0], dtype=dtype)), -math.log(epsilon))


def test_long_weighted_sums_keep_their_digits():
    y, w = np.arange(3_000_000) % 2, np.full(3_000_000, 0.1)
    p = np.full(len(y), 0.3)
    for proba in (p, np.column_stack([1 - p, p])):
        assert_close(rs.brier_score_loss(y, proba, sample_weight=w), 0.29)
        assert_close(rs.log_loss(y, proba, sample_weight=w, normalize=False), -150_000 * math.log(0.21))
    assert_close(rs.calibration_curve(y, p), [[0.5], [0.3]])


@pytest.mark.parametrize("function", [*LOSSES, rs.calibration_curve])
@pytest.mark.parametrize(
    ("label", "value", "message"),
    [
        (1, 1.5, r"probabilities in \[0, 1\].*first at row 199999 \(1.5\).*logits"),
        (1, -np.inf, "probabilities in"),
        (1, np.nan, "no missing values.*first at row 199999"),
        (2, 0.5, "two classes"),
    ],
)
def test_one_bad_row_is_found(function, label, value, message):
    y, p = simulated(200_000)
    y[-1], p[-1] = label, value
    with pytest.raises(ValueError, match=message):
        function(y, p)


@pytest.mark.parametrize(("value", "message"), [(-0.1, "probabilities in"), (np.nan, "no missing values")])
def test_a_bad_probability_of_another_class_is_found(value, message):
    with pytest.raises(ValueError, match=message):
        rs.log_loss([0, 1, 2], [[0.5, 0.5, value], [0, 1, 0], [0, 0, 1]])


@given(samples(probabilities=True, weighted=False), st.sampled_from([1, 2, 5, 10, 20, 37, 100]))
def test_calibration_curve_matches_the_definition(path, sample, bins):
    y, p, _ = sample
    edges = np.linspace(0, 1, bins + 1)[1:-1]
    assert_close(rs.calibration_curve(y, p, n_bins=bins), naive.calibration(y.tolist(), p.tolist(), edges))
    edges = np.percentile(p, edges * 100)
    curve = rs.calibration_curve(y, p, n_bins=bins, strategy="quantile")
    assert_close(curve, naive.calibration(y.tolist(), p.tolist(), edges))


@given(st.integers(2, 3000), st.integers(1, 60), st.sampled_from(["uniform", "quantile"]))
def test_calibration_curve_cuts_float32_as_scikit_learn_does(rows, bins, strategy):
    y, p = simulated(rows)
    assume(y.any())
    arguments, options = (y, p.astype(np.float32)), {"n_bins": bins, "strategy": strategy}
    assert_close(
        rs.calibration_curve(*arguments, **options), sklearn_calibration.calibration_curve(*arguments, **options)
    )


@reference.for_each_expected("brier", "log_loss", "multiclass_brier", "multiclass_log_loss")
def test_reference_values(case):
    y, p = reference.columns(case)
    loss = rs.brier_score_loss if "brier" in case["quantity"] else rs.log_loss
    assert loss(y, p.sort_index(axis=p.ndim - 1), pos_label=case["positive"]) == reference.expected(case)


@pytest.mark.parametrize("skill", [rs.d2_brier_score, rs.d2_log_loss_score])
@given(st.lists(st.integers(1, 40), min_size=2, max_size=6))
def test_predicting_the_shares_has_no_skill(skill, sizes):
    y = np.repeat(np.arange(len(sizes)), sizes)
    assert skill(y, np.tile(np.array(sizes) / len(y), (len(y), 1))) == 0

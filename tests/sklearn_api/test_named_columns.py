"""Headers and declared orders say which column or row of a result is which class."""

import functools

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import torch
from sklearn import metrics

import rocsweep as rs
from tests.data.test_ordered import LEVELS, containers, in_pandas

SORTED = sorted(LEVELS)
Y = ["low", "mid", "high", "low", "mid", "high", "low"]
P = pd.DataFrame(np.random.default_rng(0).dirichlet([1, 1, 1], len(Y)), columns=SORTED)
OF_MATRICES = {
    "one-vs-rest": functools.partial(rs.roc_auc_score, multi_class="ovr"),
    "one-vs-one": functools.partial(rs.roc_auc_score, multi_class="ovo"),
    "average precision": rs.average_precision_score,
    "top k": rs.top_k_accuracy_score,
    "log loss": rs.log_loss,
    "brier": rs.brier_score_loss,
    "d2 log loss": rs.d2_log_loss_score,
    "d2 brier": rs.d2_brier_score,
}
of_matrices = pytest.mark.parametrize("function", OF_MATRICES.values(), ids=OF_MATRICES)


@of_matrices
@pytest.mark.parametrize("table", [pd.DataFrame, pl.from_pandas, pa.table])
@pytest.mark.parametrize("prefix", ["", ".pred_"])
def test_headers_decide(function, table, prefix):
    scores, expected = table(P[LEVELS].add_prefix(prefix)), pytest.approx(function(Y, P.to_numpy()))
    assert function(Y, scores) == expected
    assert function(Y, scores, labels=LEVELS) == expected
    with pytest.raises(ValueError, match="contradicts"):
        function(Y, scores, labels=SORTED)


def test_results_for_each_class_and_ties_do_not_depend_on_the_order_of_named_columns():
    per_class = functools.partial(rs.average_precision_score, Y, average=None)
    assert per_class(P[LEVELS]).tolist() == per_class(P).tolist()
    assert rs.top_k_accuracy_score(Y, P[LEVELS] * 0, k=1) == rs.top_k_accuracy_score(Y, P * 0, k=1)


def test_headers_supply_a_class_that_a_fold_lacks():
    fold = np.array(Y) != "high"
    expected = metrics.log_loss(np.array(Y)[fold], P[fold], labels=SORTED)
    assert rs.log_loss(np.array(Y)[fold], P[LEVELS][fold].add_prefix("p_")) == pytest.approx(expected)
    with pytest.raises(ValueError, match="labels="):
        rs.log_loss([1, 2], pd.DataFrame([[1.0, 0, 0], [0, 1, 0]]))


@of_matrices
@containers
def test_a_declared_order_leaves_unnamed_columns_in_doubt(function, ordered):
    expected = pytest.approx(function(Y, P.to_numpy()))
    with pytest.raises(ValueError, match="labels="):
        function(ordered(Y), P.to_numpy())
    assert function(ordered(Y), P[LEVELS].to_numpy(), labels=LEVELS) == expected
    assert function(ordered(Y), P.to_numpy(), labels=SORTED) == expected
    assert function(ordered(Y), P) == function(ordered(Y, SORTED), P.to_numpy()) == expected


@pytest.mark.parametrize("prefixes", [("", ""), ("", "p_"), ("is_", "p_")])
def test_indicator_frames_are_matched_by_name(prefixes):
    truth = pd.get_dummies(pd.Series(Y)).add_prefix(prefixes[0])
    scores = P[LEVELS].add_prefix(prefixes[1])
    for function in (rs.log_loss, functools.partial(rs.roc_auc_score, average=None)):
        np.testing.assert_allclose(function(truth, scores), function(truth.to_numpy(), P.to_numpy()))
    np.testing.assert_equal(
        rs.multilabel_confusion_matrix(truth, scores > 0.3),
        rs.multilabel_confusion_matrix(truth.to_numpy(), P.to_numpy() > 0.3),
    )


def test_indicator_frames_of_different_labels_are_refused():
    with pytest.raises(ValueError, match="same columns"):
        rs.hamming_loss(pd.DataFrame({"a": [0], "b": [1]}), pd.DataFrame({"b": [1], "c": [0]}))


TRUE, GUESSED = ["low", "low", "mid", "mid", "high", "high"], ["low", "mid", "mid", "high", "high", "mid"]


@containers
@pytest.mark.parametrize("declared", ["truth", "predictions", "both"])
def test_counts_come_in_the_declared_order(path, ordered, declared):
    pair = TRUE if declared == "predictions" else ordered(TRUE), GUESSED if declared == "truth" else ordered(GUESSED)
    assert rs.cohen_kappa_score(*pair, weights="quadratic") == pytest.approx(4 / 7)
    assert rs.confusion_matrix(*pair).tolist() == [[1, 1, 0], [0, 1, 1], [0, 1, 1]]
    assert rs.precision_score(*pair, average=None).tolist() == [1, 1 / 3, 1 / 2]
    assert list(rs.classification_report(*pair, output_dict=True))[:3] == LEVELS
    assert rs.confusion_matrix(*pair, labels=SORTED).tolist() == metrics.confusion_matrix(TRUE, GUESSED).tolist()


def test_an_unused_level_keeps_its_distance_in_weighted_kappa():
    levels = ["low", "unused", "mid", "high"]
    expected = metrics.cohen_kappa_score(TRUE, GUESSED, labels=levels, weights="linear")
    assert rs.cohen_kappa_score(in_pandas(TRUE, levels), GUESSED, weights="linear") == pytest.approx(expected)


def test_an_order_in_doubt_is_asked_about_only_where_it_matters():
    for guessed in (in_pandas(GUESSED, SORTED), [*GUESSED[:-1], "other"]):
        assert rs.accuracy_score(in_pandas(TRUE), guessed) == 0.5
        with pytest.raises(ValueError, match="labels="):
            rs.cohen_kappa_score(in_pandas(TRUE), guessed, weights="linear")
    with pytest.raises(ValueError, match="labels="):
        rs.classification_report(in_pandas(TRUE), GUESSED, target_names=["H", "L", "M"])
    answers = in_pandas(["yes", "no", "no", "yes"], ["yes", "no"])
    with pytest.raises(ValueError, match="labels="):
        rs.class_likelihood_ratios(answers, ["yes", "yes", "no", "yes"])
    assert rs.class_likelihood_ratios(answers, ["yes", "yes", "no", "yes"], labels=["no", "yes"]) == (2, 0)


def test_ordered_scores_are_not_predicted_labels():
    with pytest.raises(ValueError, match="continuous"):
        rs.accuracy_score([0, 1], in_pandas([0.1, 0.7], [0.1, 0.7]))


def test_chunks_that_declare_different_orders_are_refused():
    chunks = [pa.array(in_pandas(["low"], levels)) for levels in (["low", "high"], LEVELS)]
    with pytest.raises(ValueError, match="one dictionary"):
        rs.confusion_matrix(pa.chunked_array(chunks), ["low", "mid"])


@pytest.mark.parametrize(
    "function", [rs.log_loss, rs.brier_score_loss, rs.calibration_curve, rs.top_k_accuracy_score, rs.auc]
)
def test_ranks_are_never_taken_for_probabilities(function):
    with pytest.raises(TypeError, match="must hold numbers"):
        function([0, 1], in_pandas(["low", "mid"]))


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16])
def test_16_bit_probabilities_are_clipped_as_float32(dtype):
    uniform = torch.full((4, 1000), 0.001, dtype=dtype)
    assert rs.log_loss(range(4), uniform, labels=range(1000)) == pytest.approx(np.log(1000), rel=1e-3)
    risks = torch.tensor([0.0, 0.0005, 1.0], dtype=dtype)
    for function in (rs.log_loss, rs.d2_log_loss_score):
        assert function([1, 1, 0], risks) == function([1, 1, 0], risks.float())

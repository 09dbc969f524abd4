"""Inputs that can be read in two ways, or whose container could change the answer."""

import ml_dtypes
import numpy as np
import pandas as pd
import pytest
import torch
from scipy.special import softmax

import rocsweep as rs
from tests.support.catalogue import assert_same_values, of_kind, values
from tests.support.checks import assert_close, quietly
from tests.support.strategies import simulated

Y, P = simulated(200)
MATRIX_CALLS = {
    "evaluate": lambda y, s, **options: rs.evaluate(y, s, **options),
    "auc": lambda y, s, **options: rs.evaluate(y, s, "roc_auc", **options),
    "bootstrap": lambda y, s, **options: rs.bootstrap(y, s, n_resamples=20, **options),
    "compare": lambda y, s, **options: rs.compare(y, s, s, **options),
    "delong": rs.delong,
    "group_auc": lambda y, s, **options: rs.group_auc_score(y, s, np.zeros(len(y)), **options),
    "band": lambda y, s, **options: rs.curve_band(y, s, n_resamples=20, **options),
    "table": rs.threshold_table,
    "best": rs.best_threshold,
}


def test_log_loss_of_many_classes_in_bfloat16():
    scores = torch.full((1000, 1000), 0.001, dtype=torch.bfloat16)
    assert rs.evaluate(np.arange(1000), scores, "log_loss")["log_loss"].value == pytest.approx(6.91, abs=0.005)


@pytest.mark.parametrize("dtype", [ml_dtypes.bfloat16, np.float16, np.float32])
def test_probability_metrics_depend_on_the_numbers_alone(dtype):
    y, risks = simulated(20_000, positive_rate=0.001)
    risks = np.append(risks[:-2], [0, 1]).astype(dtype)
    metrics = of_kind("probability")
    assert_same_values(values(y, risks, metrics), values(y, risks.astype(np.float64), metrics))


@pytest.mark.parametrize("call", MATRIX_CALLS.values(), ids=MATRIX_CALLS)
def test_a_frame_of_two_models_is_asked_about(call):
    with pytest.raises(ValueError, match=r'score_type="logit".*score_type="score".*mapping'):
        call(Y, pd.DataFrame({"model_a": P, "model_b": P[::-1]}))


def test_each_piece_of_that_advice_gives_its_number():
    y, logits = [0, 0, 1, 1], np.array([[3, 2], [0, -1], [0, 1], [2, 3]])
    assert rs.evaluate(y, logits, score_type="logit")["roc_auc"].value == 1
    assert rs.evaluate(y, logits, score_type="score")["roc_auc"].value == 0.75
    assert rs.evaluate(y, {"a": logits[:, 0], "b": logits[:, 1]})["roc_auc"].value.tolist() == [0.375, 0.75]


def test_logits_rank_by_their_softmax():
    y = np.array([0, 1, 2] * 2)
    logits = 2 * np.eye(3)[y] + np.repeat([0, 5], 3)[:, None]
    assert rs.evaluate(y, logits, "roc_auc", score_type="logit")["roc_auc"].value == 1
    assert rs.evaluate(y, logits, "accuracy")["accuracy"].value == 1  # the same under every reading
    for metrics in (None, "roc_auc", "log_loss"):
        with pytest.raises(ValueError, match="read in several ways"):
            rs.evaluate(y, logits, metrics)


def test_rows_of_the_same_logits_in_another_order_tie():
    rng = np.random.default_rng(0)
    logits = rng.permuted(np.tile(rng.normal(size=7).round(1), (300, 1)), axis=1)
    y = rng.integers(0, 7, 300)
    as_given = rs.evaluate(y, logits, "roc_auc", score_type="score")["roc_auc"].value
    assert_close(rs.evaluate(y, logits, "roc_auc", score_type="logit")["roc_auc"].value, as_given)


@pytest.mark.parametrize("score_type", ["auto", "probability"])
@pytest.mark.parametrize("columns", [2, 3])
def test_probability_metrics_refuse_rows_that_do_not_sum_to_one(score_type, columns):
    with pytest.raises(ValueError, match="sum to 1"):
        rs.evaluate(np.arange(columns), np.full((columns, columns), 0.99), "log_loss", score_type=score_type)


@pytest.mark.parametrize(("classes", "decimals"), [(3, 1), (10, 2), (100, 2), (1000, 3)])
def test_printed_probabilities_are_probabilities(classes, decimals):
    rng = np.random.default_rng(0)
    printed = softmax(3 * rng.normal(size=(classes, classes)), axis=1).round(decimals)
    for scores in (printed, printed.astype(np.float32)):
        assert rs.evaluate(np.arange(classes), scores, "log_loss").score_type == "probability"


def test_headers_name_the_columns():
    y, frame = (
        ["low", "mid", "high"],
        pd.DataFrame(np.eye(3)[:, ::-1], columns=[".pred_high", ".pred_mid", ".pred_low"]),
    )
    assert rs.evaluate(y, frame, "accuracy")["accuracy"].value == 1
    with pytest.raises(ValueError, match="contradicts"):
        rs.evaluate(y, frame, labels=y)


@pytest.mark.parametrize("y", [[1, 2, 1, 2], [0, 1, 0, -100]])
def test_columns_that_could_be_other_classes_are_asked_about(y):
    with pytest.raises(ValueError, match="labels="):
        rs.evaluate(y, pd.DataFrame(np.eye(3)[[0, 1, 0, 1]]))


def test_the_advice_on_a_void_label_gives_the_right_number():
    y, scores = [0, 1, 255, 1, 0], [0.1, 0.9, 0.95, 0.3, 0.4]
    with pytest.raises(ValueError, match="ignore_label"):
        rs.evaluate(y, scores)
    assert rs.evaluate(y, scores, ignore_label=255)["roc_auc"].value == 0.75


def test_ordered_categories_keep_their_order():
    levels = pd.CategoricalDtype(["low", "mid", "high"], ordered=True)
    y, guessed = (
        pd.Series(levels.categories[codes], dtype=levels) for codes in ([0, 0, 1, 1, 2, 2], [0, 1, 1, 2, 2, 1])
    )
    report = rs.evaluate(y, guessed, ["tp", "kappa(weights='quadratic')"], score_type="label")
    assert report.confusion.labels.tolist() == ["low", "mid", "high"]
    assert_close(report["kappa(weights='quadratic')"].value, 4 / 7)
    assert rs.evaluate([0, 1] * 3, [1, 2] * 3, by=y).groups.tolist() == ["low", "mid", "high"]
    with pytest.raises(ValueError, match="needs the order"):
        rs.evaluate(y.tolist(), guessed.tolist(), "kappa(weights='linear')", score_type="label")


def test_ordered_categories_rank_but_have_no_threshold():
    grades = pd.Categorical(["c", "b", "a", "b"], ["c", "b", "a"], ordered=True)
    assert rs.evaluate([0, 0, 1, 1], grades)["roc_auc"].value == 0.875
    for call in (rs.best_threshold, rs.threshold_table, lambda y, s: rs.evaluate(y, s, threshold=1)):
        with pytest.raises(ValueError, match="ordered categories"):
            call([0, 0, 1, 1], grades)
    with pytest.raises(ValueError, match="also classes"):
        rs.evaluate(["a", "b"], pd.Categorical(["a", "b"], ["b", "a"], ordered=True), pos_label="a")


def test_ece_of_several_classes_is_that_of_the_top_label():
    y = np.arange(1000)
    scores = np.full((1000, 1000), 0.1 / 999)
    scores[y, np.where(y % 3 == 0, y, (y + 1) % 1000)] = 0.9
    report = rs.evaluate(y, scores, ["ece", "classwise_ece"])
    assert_close(report["ece"].value, 0.9 - 0.334)
    assert report["classwise_ece"].value < 0.002


@pytest.mark.parametrize("call", list(MATRIX_CALLS.values())[1:7], ids=list(MATRIX_CALLS)[1:7])
def test_every_ranking_asks_about_zeros_and_ones(call):
    with pytest.raises(ValueError, match=r'hard predictions.*score_type="score"'):
        call(Y, (P > 0.3) * 1)
    assert quietly(call, Y, (P > 0.3) * 1, score_type="score") is not None


def test_a_printed_name_is_accepted_and_nothing_in_it_runs():
    for metric in of_kind("ranking", "threshold", "operating point", "top of the list", "probability"):
        assert rs.metric(str(metric)) == metric
    assert list(rs.evaluate(Y, P, rs.metric("fbeta(beta=2)", name="f2"))) == ["f2"]
    for text in ("fbeta(beta=__import__('os').getpid())", "fbeta(2)", "a.b()", "fbeta(**{})", "(" * 500 + ")" * 500):
        with pytest.raises((ValueError, TypeError), match=r"written as in|no parameter"):
            rs.metric(text)

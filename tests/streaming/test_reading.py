"""A stream reads its rows as `evaluate` does, and asks where it cannot yet know."""

from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
import torch
from scipy.special import softmax

import rocsweep as rs
from tests.streaming.reports import assert_same_report, fed
from tests.support.checks import assert_close, quietly

RNG = np.random.default_rng(0)
Y = np.arange(90) % 3
LOGITS = RNG.normal(size=(90, 3)) + np.eye(3)[Y]
P = softmax(LOGITS, axis=1)
LEVELS = pd.CategoricalDtype(["low", "mid", "high"], ordered=True)


def accuracy(accumulator, **options):
    return quietly(accumulator.evaluate, "accuracy", **options)["accuracy"].value


def perfect(classes, labels):
    return np.array(labels), np.eye(len(classes))[[classes.index(label) for label in labels]]


@pytest.mark.parametrize("classes", [[-1, 0, 1], [0, 1, 2], [1, 2, 3], ["a", "b", "c"]], ids=str)
@pytest.mark.parametrize("late", range(3))
def test_a_stream_that_has_not_met_every_class_is_asked_about(classes, late):
    accumulator = fed(rs.ScoreAccumulator(), 1, *perfect(classes, classes[:late] + classes[late + 1 :]))
    with pytest.raises(ValueError, match="labels="):
        accuracy(accumulator)
    assert accuracy(accumulator, labels=classes) == 1
    accumulator.update(*perfect(classes, [classes[late]]))
    assert (accumulator.n, accuracy(accumulator)) == (3, 1)
    with pytest.raises(ValueError, match="same classes throughout"):
        accuracy(accumulator, labels=classes[::-1])


def test_rows_that_can_wait_no_longer_give_no_number_until_their_classes_are_known():
    accumulator = rs.load(fed(rs.ScoreAccumulator(4096), 50, *perfect([0, 1, 2], [0, 1] * 200)).to_bytes())
    with pytest.raises(ValueError, match="labels="):
        accuracy(accumulator)
    assert accuracy(accumulator, labels=[0, 1, 2]) == 1
    with pytest.raises(ValueError, match="same classes throughout"):
        accumulator.update([-1], [[1.0, 0, 0]])
    accumulator.update(*perfect([0, 1, 2], [2]))
    assert (accumulator.n, accuracy(accumulator)) == (401, 1)
    with pytest.raises(ValueError, match="Make the accumulator with labels="):
        fed(rs.ScoreAccumulator(4096), 50, *perfect([1, 2, 3], [1, 2] * 200))


def test_a_void_label_is_not_taken_for_a_class():
    with pytest.raises(ValueError, match="only some are column numbers"):
        fed(rs.ScoreAccumulator(), 2, [0, 1, 0, -100], P[:4])


def test_headers_name_the_classes_across_shards():
    names = np.array(["low", "mid", "high"])
    frame = pd.DataFrame(np.eye(3), columns=[f".pred_{name}" for name in names])
    shards = [rs.load(fed(rs.ScoreAccumulator(), 1, names[i : i + 1], frame[i : i + 1]).to_bytes()) for i in range(3)]
    assert accuracy(shards[0].merge(shards[1]).merge(shards[2])) == 1


def test_a_matrix_that_does_not_sum_to_one_is_asked_about():
    accumulator = fed(rs.ScoreAccumulator(), 30, Y, np.vstack([P[:60], P[60:] / 2]))
    with pytest.raises(ValueError, match="read in several ways"):
        accumulator.evaluate("roc_auc")
    assert_close(accuracy(accumulator), np.mean(P.argmax(axis=1) == Y))
    expected = rs.evaluate(Y, np.vstack([P[:60], P[60:] / 2]), score_type="score")
    assert_same_report(accumulator.evaluate(score_type="score"), expected)
    with pytest.raises(ValueError, match="sum to 1"):
        fed(rs.ScoreAccumulator(score_type="probability"), 30, Y, P / 2).evaluate("log_loss")
    with pytest.raises(ValueError, match="when making the accumulator"):
        rs.ScoreAccumulator().update(Y % 2, LOGITS[:, :2])


def test_logits_are_ranked_by_their_softmax():
    shifted = fed(rs.ScoreAccumulator(score_type="logit"), 7, Y, LOGITS + RNG.normal(0, 5, (90, 1)))
    for name, expected in rs.evaluate(Y, P, ["roc_auc", "average_precision", "ece", "classwise_ece"]).items():
        assert_close(shifted.evaluate(name)[name].value, expected.value, 1e-9)


def test_two_infinite_logits_are_refused_on_arrival():
    with pytest.raises(ValueError, match="missing values"):
        rs.ScoreAccumulator(score_type="logit").update([0], [[np.inf, np.inf]])


@pytest.mark.parametrize("max_bytes", [None, 256])
def test_losses_depend_on_the_numbers_and_not_on_their_dtype(max_bytes):
    y, p = np.arange(1, 201) % 2, torch.linspace(0, 0.002, 200).bfloat16()
    found = fed(rs.ScoreAccumulator(max_bytes), 50, y, p).evaluate("log_loss")
    expected = rs.evaluate(y, p.double(), "log_loss")
    assert_same_report(found, expected)
    assert found.notes == expected.notes != ()


def test_a_counter_keeps_the_order_of_categories():
    y, guesses = (pd.Series(LEVELS.categories[codes], dtype=LEVELS) for codes in (Y[::-1], P.argmax(axis=1)))
    counter = rs.load(fed(rs.ConfusionCounter(), 1, y, guesses).to_bytes())
    assert counter.labels.tolist() == ["low", "mid", "high"]
    assert_close(counter.matrix, rs.confusion_matrix(y, guesses))
    assert_same_report(counter.evaluate(), rs.evaluate(y, guesses, score_type="label"))


@pytest.mark.parametrize("score_type", ["auto", "score"])
def test_ordered_categories_are_scores_if_every_batch_orders_them_alike(score_type):
    y, ratings = Y == 2, pd.Series(LEVELS.categories[P.argmax(axis=1)], dtype=LEVELS)
    accumulator = rs.load(fed(rs.ScoreAccumulator(score_type=score_type), 7, y, ratings).to_bytes())
    assert_same_report(accumulator.evaluate(), rs.evaluate(y, ratings))
    with pytest.raises(ValueError, match="order their categories alike"):
        accumulator.update(y, ratings.cat.reorder_categories(["mid", "low", "high"]))
    with pytest.raises(TypeError, match="in every batch or in none"):
        accumulator.update(y, Y.astype(np.int32))
    with pytest.raises(ValueError, match="no numbers to compare"):
        rs.ThresholdCounter([1]).update(y, ratings)


def test_decimals_that_could_tie_across_batches_are_refused():
    with pytest.raises(ValueError, match="more digits than float64"):
        rs.ScoreAccumulator().update([1], [Decimal("0.100000000000000000001")])


def test_subnormal_scores_stay_above_zero_where_a_thread_flushes_them():
    y, scores = np.array([0, 1] * 4), np.array([0, 1e-42] * 4, np.float32)
    torch.set_flush_denormal(True)
    try:
        counted = fed(rs.ThresholdCounter([0], higher_is_positive=False), 2, y, scores).table("flagged")["flagged"]
        auc = fed(rs.ScoreAccumulator(), 2, y, scores).evaluate("roc_auc")["roc_auc"].value
    finally:
        torch.set_flush_denormal(False)
    assert (counted.tolist(), auc) == ([4], 1)

"""Streams that could be read otherwise than `evaluate` reads the same rows, without any error."""

import itertools

import numpy as np
import polars as pl
import pytest
import torch

import rocsweep as rs
from tests.streaming.reports import assert_same_report, fed
from tests.support.checks import quietly

CELLS = ["tp", "fp", "fn", "tn"]
TRUTHS = [0, 1, 1, 0, 1], [1, 2, 2, 1, 2], [0, 2, 2, 0, 2], [-1, 1, 1, -1, 1], [0, 1, 2, 2, 1]
GUESSES = [0, 1, 0, 1, 1], [1, 1, 1, 1, 1], [0, 0, 0, 0, 0]
POS_LABELS = None, 0, 1, 2, -1, {0}, {2}, {1, 2}, {0, 2}


def cells(function):
    """None for a refusal."""
    try:
        return [estimate.value for estimate in quietly(function).values()]
    except ValueError:
        return None


@pytest.mark.parametrize("pos_label", POS_LABELS, ids=str)
@pytest.mark.parametrize("options", [{}, {"score_type": "label"}, {"threshold": 1}], ids=str)
def test_zeros_and_ones_are_read_as_evaluate_reads_them_or_refused(pos_label, options):
    for y, guesses, dtype in itertools.product(TRUTHS, GUESSES, (int, bool)):
        guesses, given = np.array(guesses, dtype), {"pos_label": pos_label, **options}
        expected = cells(lambda: rs.evaluate(y, guesses, CELLS, **given))  # noqa: B023
        found = cells(lambda: fed(rs.ScoreAccumulator(**given), 2, y, guesses).evaluate(CELLS))  # noqa: B023
        may_refuse = "threshold" not in options and (isinstance(pos_label, set) or "score_type" in options)
        assert found == expected or (found is None and may_refuse), (y, guesses)


@pytest.mark.parametrize("pos_label", POS_LABELS, ids=str)
def test_a_counter_tells_flags_from_classes_as_evaluate_does(pos_label):
    for y, guesses, dtype in itertools.product(TRUTHS, GUESSES, (int, bool)):
        y, guesses = np.array(y), np.array(guesses, dtype)
        expected = cells(lambda: rs.evaluate(y, guesses, CELLS, pos_label=pos_label, score_type="label"))  # noqa: B023
        found = cells(lambda: fed(rs.ConfusionCounter(pos_label=pos_label), 1, y, guesses).evaluate(CELLS))  # noqa: B023
        may_refuse = dtype is bool or (isinstance(pos_label, set) and set(y) == {0, 1})
        assert found == expected or (found is None and may_refuse), (y, guesses)


def test_one_hot_columns_are_not_reversed_for_the_class_zero():
    y, scores = np.array([0, 1, 0, 1, 0]), np.eye(2, dtype=int)[[0, 1, 0, 0, 0]]
    report = fed(rs.ScoreAccumulator(pos_label=0), 2, y, scores).evaluate(CELLS)
    assert_same_report(report, rs.evaluate(y, scores, CELLS, pos_label=0))


@pytest.mark.parametrize("make", [rs.ScoreAccumulator, lambda **options: rs.ThresholdCounter([0.5], **options)])
def test_a_tensor_names_the_positive_class_in_every_batch(make):
    y, scores = np.tile([0, 1], 20), np.tile([0.9, 0.1], 20)
    accumulator = fed(make(pos_label=torch.tensor(0)), 4, y, scores)
    assert accumulator.evaluate("tp", threshold=0.5)["tp"].value == 20


@pytest.mark.parametrize("kind", [rs.ScoreAccumulator, rs.ConfusionCounter])
@pytest.mark.parametrize("size", [1, 5])
def test_a_row_of_no_weight_brings_no_class(kind, size):
    y, guesses, weights = [0, 1, 2, 1, 0], [0, 1, 1, 0, 0], [1, 2, 0, 1, 1]
    expected = rs.evaluate(y, guesses, ["f1", "tp"], sample_weight=weights)
    assert_same_report(fed(kind(), size, y, guesses, weights).evaluate(["f1", "tp"]), expected)


@pytest.mark.parametrize(("truth", "names"), [([0.0, 1.0], ["1", "0"]), ([False, True], ["true", "false"])])
def test_column_names_hold_for_shards_of_one_class(truth, names):
    scores = pl.DataFrame([[0.2, 0.8], [0.9, 0.1]], names, orient="row")
    first, second = (fed(rs.ScoreAccumulator(), 1, truth[i : i + 1], scores[i : i + 1]) for i in range(2))
    assert first.merge(second).evaluate("roc_auc")["roc_auc"].value == 1


def test_integers_that_a_sketch_would_round_are_refused_on_arrival():
    accumulator = fed(rs.ScoreAccumulator(4096), 5000, np.arange(5000) % 2, np.arange(5000, dtype=np.int32))
    before = accumulator.to_bytes()
    with pytest.raises(TypeError, match="one dtype"):
        accumulator.update([0, 1], np.array([2**60, 2**60 + 1]))
    assert accumulator.to_bytes() == before


@pytest.mark.parametrize("width", [2, 3])
def test_coarsened_integer_logits_load(width):
    logits = np.random.default_rng(0).integers(-(10**6), 10**6, (3000, width))
    accumulator = fed(rs.ScoreAccumulator(8192, score_type="logit"), 3000, np.arange(3000) % width, logits)
    assert not accumulator.exact
    assert_same_report(rs.load(accumulator.to_bytes()).evaluate("roc_auc"), accumulator.evaluate("roc_auc"))


def test_thresholds_that_differ_by_rounding_do_not_merge():
    with pytest.raises(ValueError, match="same threshold"):
        rs.ScoreAccumulator(4096, threshold=0.7).merge(rs.ScoreAccumulator(4096, threshold=np.float32(0.7)))


def test_a_file_open_as_text_is_refused(tmp_path):
    rs.ConfusionCounter().save(tmp_path / "counts")
    with open(tmp_path / "counts") as file, pytest.raises(TypeError, match="binary reading"):
        rs.load(file)


@pytest.mark.parametrize("options", [{"score_type": "score", "higher_is_positive": h} for h in (True, False)], ids=str)
def test_columns_of_plain_scores_give_threshold_metrics(options):
    y, scores = np.arange(30) % 3, np.random.default_rng(0).normal(size=(30, 3))
    assert_same_report(fed(rs.ScoreAccumulator(**options), 7, y, scores).evaluate(), rs.evaluate(y, scores, **options))

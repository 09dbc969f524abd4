"""Inputs that could be misread without any error."""

import datetime
import tracemalloc
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import torch

import rocsweep as rs
from tests.support.checks import assert_close

CELLS = ["tp", "fp", "fn", "tn"]


@pytest.mark.parametrize(
    "lists", [lambda v: pl.Series(v, dtype=pl.List(pl.Float32)), lambda v: pa.array(v, pa.list_(pa.float32()))]
)
def test_a_column_of_lists_keeps_its_nulls_and_its_dtype(lists):
    scores = lists([[0.9, 0.1], None, [0.3, 0.7], [0.1, None]])
    with pytest.raises(ValueError, match="2 of 4 rows, first at row 1"):
        rs.evaluate([0, 0, 1, 1], scores)
    report = rs.evaluate([0, 0, 1, 1], scores, "tp", threshold=0.7, missing="drop")
    assert (report["tp"].value, report.dropped) == (1, 2)
    with pytest.raises(ValueError, match="lists of one length"):
        rs.evaluate([0, 1], lists([[0.5], [0.5, 0.5]]))


@pytest.mark.parametrize(("truth", "names"), [([0.0, 1.0], ["1", "0"]), ([False, True], ["true", "false"])])
def test_column_names_in_text_match_labels_of_other_types(truth, names):
    assert rs.evaluate(truth, pl.DataFrame([[0.2, 0.9], [0.8, 0.1]], names, orient="col"))["roc_auc"].value == 1


@pytest.mark.parametrize(
    ("truth", "predicted", "options", "cells"),
    [
        ([0, 1, 2, 2], [False, False, True, True], {"pos_label": {2}, "score_type": "label"}, [2, 0, 0, 2]),
        ([0, 1, 2, 0], [True, False, False, True], {"pos_label": {0}}, [2, 0, 0, 2]),
        ([1, 2, 2], [True, True, True], {"pos_label": 2, "score_type": "label"}, [2, 1, 0, 0]),
        ([1, 2, 2], [1, 1, 1], {"pos_label": 2, "score_type": "label"}, [0, 0, 2, 1]),
        ([0, 1, 1], [0, 1, 0], {"pos_label": {0, 2}, "score_type": "label"}, [1, 1, 0, 1]),
        ([1, 2, 2], [0, 1, 0], {"pos_label": 2}, [1, 0, 1, 1]),
        ([0, 1, 0], [0, 1, 1], {"pos_label": 0}, [1, 0, 1, 1]),
        ([0, 1, 0], [0, 1, 1], {"pos_label": torch.tensor(0)}, [1, 0, 1, 1]),
        ([0, 1, 0], [1, 0, 1], {"pos_label": 0, "threshold": 1}, [2, 0, 0, 1]),
        ([0, 1, 1, 0], [0, 1, 0, 2], {"counts": [1, 1, 1, 0], "score_type": "label"}, [1, 0, 1, 1]),
        ([0, 1, 2], [0.1, 0.9, 0.5], {"sample_weight": [1, 1, 0]}, [1, 0, 0, 1]),
    ],
)
def test_flags_and_classes_are_told_apart(truth, predicted, options, cells):
    assert [estimate.value for estimate in rs.evaluate(truth, predicted, CELLS, **options).values()] == cells


def test_predictions_that_could_be_flags_or_classes_are_refused():
    with pytest.raises(ValueError, match="classes or flags"):
        rs.evaluate([1, 2, 2, 1], [1, 1, 1, 1], pos_label=2)


@pytest.mark.parametrize(
    "scores",
    [
        [Decimal(2**53), Decimal(2**53 + 1)],
        pl.Series([1, 2], dtype=pl.Int128),
        list(torch.tensor([0.1, 0.2], requires_grad=True)),
        torch.tensor([1.0, 2.0]).to(torch.float8_e4m3fn),
    ],
    ids=["decimals", "128 bits", "tensors in a list", "float8"],
)
def test_rare_kinds_of_scores_keep_their_order(scores):
    assert rs.roc_auc_score([0, 1], scores) == 1


def test_very_uneven_weights_do_not_break_products():
    y, s = [0, 1, 0, 1], [0.1, 0.9, 0.2, 0.8]
    report = rs.evaluate(y, s, ["mcc", "kappa"], sample_weight=[1e-170, 1e-170, 1, 1], by=[0, 0, 1, 1])
    assert_close([report["mcc"].value, report["kappa"].value], np.ones((2, 2)))
    assert_close(rs.evaluate(y, s, "mcc", sample_weight=[1e-170, 1, 1e-170, 1])["mcc"].value, 1)


def test_net_benefit_takes_its_odds_from_the_logit():
    report = rs.evaluate([0, 1], [50.0, 51.0], "net_benefit", score_type="logit", threshold=40)
    assert_close(report["net_benefit"].value, (1 - np.exp(40)) / 2)


def test_a_threshold_with_no_false_positive_meets_any_likelihood_ratio():
    assert rs.best_threshold([0, 0, 1, 1], [0.1, 0.2, 0.8, 0.9], "recall", at_least={"lr_plus": 10}).threshold == 0.8


def test_many_predicted_classes_do_not_take_rows_times_classes_in_memory():
    labels = np.random.default_rng(0).integers(0, 2000, 50_000)
    rs.evaluate(labels[:500], labels[:500], "accuracy", score_type="label")
    tracemalloc.start()
    assert rs.evaluate(labels, labels, "accuracy", score_type="label")["accuracy"].value == 1
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 50_000 * 2000 / 4


def test_times_stay_times_as_group_keys():
    days = np.array(["2020-01-01", "2020-01-02"], "M8[ns]")
    assert rs.evaluate([0, 1], [0.1, 0.9], "tp", by=days).to_dict()["group"][0] == datetime.datetime(2020, 1, 1)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"pos_label": pd.NA}, "pos_label must be a label"),
        ({"pos_label": [[1]]}, "pos_label must be a label"),
        ({"threshold": 10**400}, "too large"),
        ({"by": np.ones((3, 2))}, "by must hold one value for each row"),
        ({"missing": "drop", "sample_weight": [np.nan, 1, -1]}, "first at row 2"),
    ],
)
def test_odd_options_get_our_own_messages(options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        rs.evaluate([0, 1, 1], [0.1, 0.2, 0.3], **options)

"""Ordered categories keep their order."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import rocsweep as rs
from rocsweep.data.containers import read
from rocsweep.data.labels import encode
from rocsweep.data.numbers import read_numbers

LEVELS = ["low", "mid", "high"]


def in_pandas(values, levels=LEVELS):
    return pd.Series(pd.Categorical(values, levels, ordered=True))


def in_polars(values, levels=LEVELS):
    return pl.Series(values, dtype=pl.Enum(levels))


def in_arrow(values, levels=LEVELS):
    return pa.array(in_pandas(values, levels))


containers = pytest.mark.parametrize("ordered", [in_pandas, in_polars, in_arrow])


@containers
@pytest.mark.parametrize("repeats", [1, 3000])
def test_classes_come_in_the_declared_order(ordered, repeats):
    column = read(ordered(["high", "low", None, "high"] * repeats), "y", allow_missing=True)
    codes, classes = encode(column.take(np.array([0, 1, 3])))
    assert (codes.tolist(), classes.tolist()) == ([1, 0, 1], ["low", "high"])


def test_an_arrow_dictionary_may_repeat_itself_and_hold_nulls():
    data = pa.DictionaryArray.from_arrays([3, 0, 2, 4], ["low", None, "mid", "low", "high"], ordered=True)
    codes, classes = encode(read(data, "y"))
    assert (codes.tolist(), classes.tolist()) == ([0, 0, 1, 2], LEVELS)


@containers
def test_ordered_categories_are_scores(ordered):
    scores = ordered(["low", "mid", "mid", "high"])
    assert read_numbers(scores, "s").ordered
    assert rs.roc_auc_score([0, 0, 1, 1], scores) == 0.875


@pytest.mark.parametrize("ordered", [in_pandas, in_arrow])
def test_ordered_numbers(ordered):
    falling, rising = ordered([3, 2, 2, 1], [3, 2, 1]), ordered([10, 20, 20, 30], [10, 20, 30])
    assert encode(read(falling, "y")).classes.tolist() == [3, 2, 1]
    assert rs.roc_auc_score([0, 0, 1, 1], falling) == 0.875
    assert rs.roc_curve([0, 0, 1, 1], rising)[2].tolist() == [np.inf, 30, 20, 10]
    assert rs.accuracy_score([0, 0, 1, 1], [0, 1, 0, 0], sample_weight=falling) == 3 / 8

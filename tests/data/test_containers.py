from decimal import Decimal

import ml_dtypes
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import rocsweep as rs
from rocsweep.data.containers import read
from rocsweep.data.labels import encode

Y = [0, 1, 1, 0, 1, 0]
S = [0.25, 0.5, 0.125, 0.5, 0.75, 0.0]
TEXT = ["no", "yes", "yes", "no", "yes", "no"]
AUC = 6.5 / 9


def _unaligned(values):
    array = np.array(values)
    return np.frombuffer(b"\0" + array.tobytes(), array.dtype, offset=1)


def _chunked(values):
    return pa.chunked_array([values[:2], values[2:]], pa.array(values).type)


ANY_VALUES = {
    "list": list,
    "tuple": tuple,
    "numpy": np.array,
    "object": lambda v: np.array(v, dtype=object),
    "strided": lambda v: np.repeat(v, 2)[::2],
    "reversed": lambda v: np.array(v[::-1])[::-1],
    "read-only": lambda v: np.broadcast_to(np.array(v), len(v)),
    "unaligned": _unaligned,
    "big-endian": lambda v: np.array(v).astype(np.array(v).dtype.newbyteorder(">")),
    "column": lambda v: np.array(v)[:, None],
    "nested list": lambda v: [[value] for value in v],
    "nothing masked": np.ma.array,
    "pandas": lambda v: pd.Series(v, index=range(len(v), 0, -1)),
    "pandas index": pd.Index,
    "pandas frame": lambda v: pd.DataFrame({"a": v}),
    "pandas nullable": lambda v: pd.Series(v).convert_dtypes(),
    "pandas arrow": lambda v: pd.Series(v).convert_dtypes(dtype_backend="pyarrow"),
    "pandas categorical": lambda v: pd.Categorical(v, sorted(set(v), reverse=True)),
    "polars": pl.Series,
    "polars frame": lambda v: pl.DataFrame({"a": v}),
    "arrow": pa.array,
    "arrow chunked": _chunked,
    "arrow dictionary": lambda v: _chunked(v).dictionary_encode(),
    "arrow table": lambda v: pa.table({"a": v}),
}


@pytest.mark.parametrize("container", ANY_VALUES.values(), ids=ANY_VALUES)
def test_every_container_gives_the_same_answer(path, container):
    assert rs.roc_auc_score(container(Y), container(S)) == AUC
    assert rs.roc_auc_score(container([bool(y) for y in Y]), S, sample_weight=container([2] * 6)) == AUC
    assert rs.roc_auc_score(container(TEXT), S, pos_label="yes") == AUC
    assert rs.roc_auc_score(container([0, 1]), container([2**53, 2**53 + 1])) == 1


@pytest.mark.parametrize(
    "scores",
    [
        torch.tensor(S, requires_grad=True),
        torch.tensor(S, dtype=torch.bfloat16),
        torch.tensor(S, dtype=torch.float16)[:, None],
        np.array(S, ml_dtypes.bfloat16),
        np.array(S, np.longdouble),
        pd.Series(S, dtype=pd.SparseDtype(float, 0.0)),
        [Decimal(score) for score in S],
    ],
    ids=lambda scores: f"{type(scores).__name__}-{getattr(scores, 'dtype', '')}",
)
def test_other_kinds_of_scores(scores):
    assert rs.roc_auc_score(torch.tensor(Y), scores) == AUC


@pytest.mark.parametrize(
    "labels",
    [
        pl.Series(TEXT, dtype=pl.Categorical),
        pl.Series(TEXT, dtype=pl.Enum(["unused", "yes", "no"])),
        pd.Categorical(TEXT, ["unused", "yes", "no"]),
        pd.Series(TEXT, dtype="string[python]"),
        np.array(TEXT, np.dtypes.StringDType()),
        pa.DictionaryArray.from_arrays([0, 1, 2, 0, 1, 0], ["no", "yes", "yes"]),
    ],
    ids=lambda labels: type(labels).__name__,
)
def test_other_kinds_of_labels(path, labels):
    assert rs.roc_auc_score(labels, S, pos_label="yes") == AUC


def test_memory_mapped_scores_are_read_and_left_alone(tmp_path, path):
    np.save(tmp_path / "scores.npy", S)
    scores = np.load(tmp_path / "scores.npy", mmap_mode="r+")
    assert rs.roc_auc_score(Y, scores) == rs.roc_auc_score(Y, scores, sample_weight=np.ones(6)) == AUC
    assert scores.tolist() == S


@pytest.mark.parametrize(
    "holed",
    [
        [1, None, 0, None],
        [1, float("nan"), 0, float("nan")],
        np.array([1, np.nan, 0, np.nan], np.float16),
        np.ma.array([1, 1, 0, 0], mask=[0, 1, 0, 1]),
        pd.Series([1, None, 0, None], dtype="Int64"),
        pd.Series([1, pd.NA, 0, pd.NA], dtype=object),
        pd.Series([True, None, False, None], dtype="boolean"),
        pd.Categorical([1, None, 0, None]),
        pl.Series([1, None, 0, None]),
        pl.Series([1.0, None, 0.0, float("nan")]),
        pa.array([1, None, 0, None]),
        _chunked([True, None, False, None]),
        torch.tensor([1, np.nan, 0, np.nan]),
    ],
    ids=lambda holed: type(holed).__name__,
)
@pytest.mark.parametrize("argument", ["y_true", "y_score", "sample_weight"])
def test_missing_values_are_named_counted_and_located(path, holed, argument):
    arguments = {"y_true": [0, 1, 0, 1], "y_score": [1, 2, 3, 4], argument: holed}
    with pytest.raises(ValueError, match=rf"{argument} must have no missing .* 2 of 4 rows, first at row 1"):
        rs.roc_auc_score(**arguments)


@pytest.mark.parametrize("container", [list, pd.Series, pd.Categorical, pl.Series, pa.array])
def test_missing_text_is_not_a_label(path, container):
    with pytest.raises(ValueError, match="first at row 2"):
        rs.roc_auc_score(container(["a", "b", None]), [1, 2, 3], pos_label="a")


@given(
    st.sampled_from([st.integers(-3, 3), st.integers(-(2**63), 2**63 - 1), st.floats(allow_nan=False)])
    .flatmap(lambda values: st.lists(values, min_size=1))
    .map(np.array)
    | st.lists(st.text("abé", max_size=3), min_size=1).flatmap(
        lambda words: st.sampled_from([np.array(words), np.array(words, dtype=object)])
    )
)
def test_encoding_agrees_with_numpy(path, values):
    codes, classes = encode(read(values, "y"))
    assert classes.tolist() == np.unique(values).tolist()
    assert classes[codes].tolist() == values.tolist()

"""Values reach the metrics as they were given, whatever holds them."""

import datetime as dt
from decimal import Decimal
from fractions import Fraction
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pytest
import torch
import xarray as xr

import rocsweep as rs
from rocsweep.data.batch import read_batch
from rocsweep.data.column import plain
from rocsweep.data.containers import is_dask, read
from rocsweep.data.labels import encode
from rocsweep.data.read_options import ReadOptions

Y = np.array([0, 1, 1, 0, 1, 0, 1, 1], bool)
GUESS = np.array([0, 1, 0, 1, 1, 0, 1, 1], bool)
S = np.array([0.25, 0.5, 0.125, 0.5, 0.75, 0.0625, 0.875, 0.375])


def any_bytes(mask):
    """True as Pillow and `view` leave it: any byte but zero."""
    return (mask * np.resize(np.array([255, 2, 1, 128, 7], np.uint8), mask.shape)).view(bool)


def streamed(accumulator, *columns):
    for _ in range(3):  # later batches take a shorter route than the first
        accumulator.update(*columns)
    return accumulator.evaluate().to_dict()["value"]


def pairs(mask):
    return mask(np.c_[Y, GUESS])


WITH_MASKS = {
    "auc": lambda mask: rs.roc_auc_score(mask(Y), S),
    "weighted precision": lambda mask: rs.average_precision_score(mask(Y), S, sample_weight=mask(GUESS)),
    "scores": lambda mask: rs.roc_auc_score(mask(Y), mask(GUESS)),
    "curve": lambda mask: rs.roc_curve(mask(Y), mask(GUESS)),
    "accuracy": lambda mask: rs.accuracy_score(mask(Y), mask(GUESS)),
    "accuracy of integers": lambda mask: rs.accuracy_score(mask(Y), GUESS.astype(int)),
    "matrix": lambda mask: rs.confusion_matrix(mask(Y), mask(GUESS)),
    "weighted matrix": lambda mask: rs.confusion_matrix(mask(Y), mask(GUESS), sample_weight=S),
    "matrix of far labels": lambda mask: rs.confusion_matrix(mask(Y), GUESS * 10**9),
    "log loss": lambda mask: rs.log_loss(mask(Y), np.c_[1 - S, S]),
    "calibration": lambda mask: rs.calibration_curve(mask(Y), S),
    "indicators": lambda mask: rs.multilabel_confusion_matrix(pairs(mask), mask(np.c_[GUESS, GUESS])),
    "indicator areas": lambda mask: rs.roc_auc_score(pairs(mask), np.c_[S, S], average=None),
    "keys": lambda mask: rs.evaluate(Y, S, "brier", by=mask(GUESS)).to_dict(),
    "bootstrap": lambda mask: rs.bootstrap(mask(Y), S, "brier", n_resamples=50, rng=0).low,
    "score stream": lambda mask: streamed(rs.ScoreAccumulator(), mask(Y), S),
    "stream of flags": lambda mask: streamed(rs.ScoreAccumulator(), mask(Y), mask(GUESS)),
    "threshold stream": lambda mask: streamed(rs.ThresholdCounter([0.5, 1.5]), mask(Y), mask(GUESS)),
    "label stream": lambda mask: streamed(rs.ConfusionCounter(), mask(Y), mask(GUESS)),
}


@pytest.mark.filterwarnings("ignore::rocsweep.UndefinedMetricWarning")
@pytest.mark.parametrize("container", [np.asarray, torch.from_numpy])
@pytest.mark.parametrize("call", WITH_MASKS.values(), ids=WITH_MASKS)
def test_any_byte_but_zero_is_true(path, call, container):
    np.testing.assert_equal(call(lambda mask: container(any_bytes(mask))), call(np.asarray))


WITH_WEIGHTS = [
    lambda w: rs.average_precision_score(Y, S, sample_weight=w),
    lambda w: rs.roc_auc_score(Y, S, sample_weight=w),
    lambda w: rs.log_loss(Y, S, sample_weight=w),
    lambda w: rs.matthews_corrcoef(Y, GUESS, sample_weight=w),
    lambda w: rs.fbeta_score(Y, GUESS, beta=1e99, sample_weight=w),
    lambda w: rs.evaluate(Y, S, "brier", sample_weight=w, confidence_level=0.9, rng=0)["brier"].low,
    lambda w: streamed(rs.ScoreAccumulator(), Y, S, w)[:2],
]


@pytest.mark.parametrize("call", WITH_WEIGHTS)
def test_weights_are_right_within_their_limits_and_refused_beyond(path, call):
    for weight in (2.0**-334, 2.0**329):
        np.testing.assert_allclose(call(np.full(8, weight)), call(np.ones(8)), rtol=1e-12)
    for weight in (5e-324, 1e-102, 1e100, 5e307):
        with pytest.raises(ValueError, match=r"between 1e-100 and 1e\+100"):
            call(np.full(8, weight))


def test_tiny_weights_may_stand_beside_ordinary_ones(path):
    weights = np.r_[5e-324, 1e-200, np.ones(6)]
    for area in (rs.roc_auc_score, rs.average_precision_score):
        assert area(Y, S, sample_weight=weights) == pytest.approx(area(Y[2:], S[2:]), abs=1e-15)
    brier = rs.evaluate(Y, S, "brier", sample_weight=weights)["brier"].value
    assert brier == pytest.approx(rs.brier_score_loss(Y[2:], S[2:]), abs=1e-15)


@pytest.mark.parametrize("by", [None, [0, 0, 0, 0, 1]])
def test_a_class_or_group_of_subnormal_weights_is_refused(by):
    y, s, weights = [0, 1, 1, 0, 0], [0.1, 0.2, 0.4, 0.3, 0], np.array([5e-324] * 4 + [1])
    with pytest.raises(ValueError, match="Multiply all the weights by 1e50"):
        rs.evaluate(y, s, "average_precision", sample_weight=weights, by=by)
    assert rs.evaluate(y, s, "average_precision", sample_weight=weights * 1e50)[
        "average_precision"
    ].value == pytest.approx(5 / 6)


CLOSE = [Decimal("0.10000000000000000001"), Decimal("0.10000000000000000002")]


@pytest.mark.parametrize(
    "scores",
    [
        CLOSE,
        [Fraction(score) for score in CLOSE],
        [Decimal("1e-400"), Decimal("2e-400")],
        [0.5, Decimal("1e999999999")],
        [0.5, Fraction(10**400, 3)],
        pd.Series(CLOSE),
        pa.array(CLOSE),
        pl.Series(CLOSE),
        pd.Series(CLOSE, dtype=pd.ArrowDtype(pa.decimal128(30, 25))),
        pd.DataFrame({"a": CLOSE[:1], "b": CLOSE[1:]}),
        pl.DataFrame({"a": CLOSE[:1], "b": CLOSE[1:]}),
        pa.table({"a": CLOSE[:1], "b": CLOSE[1:]}),
        pd.DataFrame({"a": [2**53 + 1], "b": [2.0**53]}),
    ],
    ids=lambda scores: type(scores).__name__,
)
def test_distinct_numbers_are_never_tied(scores):
    with pytest.raises(ValueError, match="ranks"):
        read(scores, "y_score")


@pytest.mark.skipif(np.finfo(np.longdouble).nmant <= 52, reason="long doubles are float64 here")
@pytest.mark.parametrize("container", [list, np.array, lambda values: np.array(values, object)])
def test_long_doubles_are_never_tied(container):
    with pytest.raises((TypeError, ValueError), match="ranks"):
        rs.roc_auc_score([0, 1], container([np.longdouble(1), 1 + np.longdouble(2) ** -60]))


def test_a_batch_refuses_decimals_that_could_tie_with_another():
    with pytest.raises(ValueError, match="different batches"):
        read_batch([1], CLOSE[:1], ReadOptions(), allow_empty=True)
    assert (
        read_batch([1], [Decimal("0.123456789012345")], ReadOptions(), allow_empty=True).scores.values
        == 0.123456789012345
    )


def test_long_decimals_that_stay_distinct_are_read():
    assert rs.roc_auc_score([0, 1], [Fraction(1, 3), Decimal(2) / 3]) == 1
    thirds = pd.DataFrame({"a": [Decimal(1) / 3], "b": [Decimal(2) / 3]})
    assert read(thirds, "y_score").values.tolist() == [[1 / 3, 2 / 3]]


ZONED = {
    "pandas": lambda series: series,
    "pandas categorical": lambda series: series.astype("category"),
    "pandas arrow": lambda series: series.convert_dtypes(dtype_backend="pyarrow"),
    "polars": pl.from_pandas,
    "arrow": pa.array,
    "arrow dictionary": lambda series: pa.array(series).dictionary_encode(),
}


@pytest.mark.parametrize("container", ZONED.values(), ids=ZONED)
@pytest.mark.parametrize("unit", ["ms", "ns"])
def test_keys_keep_their_zone_and_the_hour_that_repeats(container, unit):
    instants = pd.to_datetime(["2024-11-03 06:30", "2024-11-03 05:30", None, "2024-11-03 02:00"], utc=True)
    keys = container(pd.Series(instants.as_unit(unit).tz_convert("America/New_York")))
    column = read(keys, "by", allow_missing=True)
    assert column.missing_rows().tolist() == [False, False, True, False]
    codes, classes = encode(column.take(np.array([0, 1, 3])))
    assert codes.tolist() == [2, 1, 0]
    expected = ["2024-11-02T22:00:00-04:00", "2024-11-03T01:30:00-04:00", "2024-11-03T01:30:00-05:00"]
    assert [key.isoformat() for key in classes] == expected


@pytest.mark.parametrize("container", ZONED.values(), ids=ZONED)
@pytest.mark.parametrize("zone", [None, "Asia/Tokyo"])
def test_keys_keep_their_nanoseconds(container, zone):
    times = pd.Series(pd.date_range("2024-01-01", periods=2, freq="ns", tz=zone))
    assert [pd.Timestamp(key) for key in plain(encode(read(container(times), "by")).classes)] == times.tolist()


def test_a_report_names_the_day_as_given():
    day = dt.datetime(2024, 1, 1, tzinfo=ZoneInfo("Asia/Tokyo"))
    (key,) = rs.evaluate(Y, S, "brier", by=pl.Series([day] * 8)).groups
    assert key.isoformat() == day.isoformat()


class OnlyDLPack:
    def __init__(self, values):
        self._values = values

    def __dlpack__(self, **options):
        return self._values.__dlpack__(**options)

    def __dlpack_device__(self):
        return self._values.__dlpack_device__()


def run_ends(values):
    return pc.run_end_encode(pa.array(np.r_[values[:1], values])).slice(1)


@pytest.mark.parametrize(
    "container", [xr.DataArray, OnlyDLPack, run_ends, lambda values: pa.chunked_array([run_ends(values)])]
)
def test_other_vectors(container):
    assert rs.roc_auc_score(container(Y), container(S)) == rs.roc_auc_score(Y, S)
    assert rs.evaluate(container(Y), container(S)).to_dict()["value"] == rs.evaluate(Y, S).to_dict()["value"]
    assert streamed(rs.ScoreAccumulator(), container(Y), container(S)) == streamed(rs.ScoreAccumulator(), Y, S)


@pytest.mark.parametrize(
    "container",
    [
        xr.DataArray,
        OnlyDLPack,
        pa.FixedShapeTensorArray.from_numpy_ndarray,
        lambda values: pa.chunked_array([pa.FixedShapeTensorArray.from_numpy_ndarray(values)] * 2).slice(8),
    ],
)
def test_other_matrices(container):
    assert rs.log_loss(Y, container(np.c_[1 - S, S])) == rs.log_loss(Y, np.c_[1 - S, S])


def test_named_columns_are_headers_in_any_container():
    frame = pl.DataFrame({"b": S, "a": 1 - S})
    named = xr.DataArray(frame.to_numpy(), dims=("row", "class"), coords={"class": ["b", "a"]})
    for scores in (frame.to_struct(), frame.to_struct().to_arrow(), named):
        column = read(scores, "y_score")
        assert (column.headers, column.values.tolist()) == (("b", "a"), frame.to_numpy().tolist())


def test_only_lazy_arrays_are_taken_for_dask():
    assert not is_dask(xr.DataArray(S))
    assert is_dask(xr.DataArray(S).chunk(4))
    assert is_dask(xr.DataArray(S).chunk(4).data)

"""Dask collections give what the same data gives in memory, however it is partitioned."""

from decimal import Decimal
from unittest import mock

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import rocsweep as rs
from rocsweep.engines.partitioned import dask_graph, engine, ranges
from rocsweep.engines.partitioned import rows as distinct
from tests.naive import ranking as naive
from tests.streaming.reports import WITH_INTERVALS, assert_same_report
from tests.support import strategies
from tests.support.checks import assert_close, quietly
from tests.support.reference import columns, expected, for_each_expected

ANALYTIC = ["roc_auc", "gini", "mann_whitney_u", "average_precision", "f1", "tp", "brier", "log_loss"]


@pytest.fixture(autouse=True)
def _as_if_large():
    with dask.config.set(scheduler="synchronous"), mock.patch.object(engine, "MAX_JOINED_SCORES", 0):
        yield


@pytest.fixture
def no_gathering():
    with mock.patch.object(distinct, "distinct_rows", side_effect=AssertionError("The rows were fetched.")):
        yield


def spread(chunks, *arrays):
    return [
        None if array is None else da.from_array(np.asarray(array), (chunks, -1)[: np.ndim(array)]) for array in arrays
    ]


@st.composite
def chunkings(draw, rows):
    """Some of the chunks may be empty."""
    return tuple(np.diff([0, *sorted(draw(st.lists(st.integers(0, rows), max_size=5))), rows]).tolist())


@pytest.mark.usefixtures("no_gathering")
@given(strategies.samples(dtypes=strategies.EVERY_DTYPE), st.data())
def test_areas_are_exact_for_any_partitions(sample, data):
    y, s, w = (spread(data.draw(chunkings(len(sample.y))), array)[0] for array in sample)
    rows = naive.rows(*sample)
    assert_close(quietly(rs.roc_auc_score, y, s, sample_weight=w), naive.roc_auc(rows))
    assert_close(quietly(rs.average_precision_score, y, s, sample_weight=w), naive.average_precision(rows))


@pytest.mark.usefixtures("no_gathering")
@pytest.mark.parametrize("grouped", [False, True])
@pytest.mark.parametrize("weighting", ["none", "sample_weight", "counts"])
@pytest.mark.parametrize(("higher", "stratified"), [(True, False), (False, False), (True, True)])
def test_reports_and_intervals_match_those_in_memory(grouped, weighting, higher, stratified):
    y, p = strategies.simulated(900)
    rng, p = np.random.default_rng(2), (p if higher else 1 - p).round(2).astype(np.float32)
    data = {"by": rng.choice(["b", "a", "c", "d"], 900, p=[0.7, 0.1, 0.1, 0.1])} if grouped else {}
    data |= {} if weighting == "none" else {weighting: rng.integers(0, 4, 900) / (1 + (weighting != "counts"))}
    options = {"confidence_level": 0.9, "higher_is_positive": higher, "stratified": stratified, "threshold": 0.35}
    spread_data = dict(zip(data, spread(130, *data.values()), strict=True))
    report = rs.evaluate(*spread(130, y, p), ANALYTIC, **spread_data, **options)
    assert_same_report(report, rs.evaluate(y, p, ANALYTIC, **data, **options), 1e-7, WITH_INTERVALS)


@pytest.mark.usefixtures("no_gathering")
def test_a_shuffle_in_stages_gives_the_same_and_no_task_sees_many_rows():
    y, p = strategies.simulated(6000)
    sizes, merged = [], ranges.merged

    def watched(pieces):
        sizes.append(sum(len(piece.scores) for piece in pieces if piece))
        return merged(pieces)

    with (
        mock.patch.multiple(dask_graph, MAX_PIECES=10, FAN_OUT=3),
        mock.patch.object(ranges, "RANGE_ROWS", 200),
        mock.patch.object(ranges, "merged", watched),
    ):
        report = rs.evaluate(*spread(300, y, p), ANALYTIC, confidence_level=0.95)
    assert_same_report(report, rs.evaluate(y, p, ANALYTIC, confidence_level=0.95), 1e-7, WITH_INTERVALS)
    assert max(sizes) < 900


@pytest.mark.usefixtures("no_gathering")
def test_groups_with_one_class_are_nan_with_one_warning():
    y, s, by = [0, 1, 1, 0, 0, 1, 1], [0.1, 0.2, 0.6, 0.7, 0.8, 0.9, 0.5], list("AABBBBC")
    with pytest.warns(rs.UndefinedMetricWarning, match="1 of 3 groups") as caught:
        report = rs.evaluate(*spread(2, y, s), "roc_auc", by=spread(3, by)[0], confidence_level=0.95)
    assert len(caught) == 1
    assert_close(report["roc_auc"].value, [1, 0.5, None])
    assert_close(report.mean()["roc_auc"].value, 2 / 3)


@pytest.mark.usefixtures("no_gathering")
@pytest.mark.parametrize("average", ["macro", "weighted", "micro"])
@pytest.mark.parametrize("score_type", ["auto", "logit"])
def test_multiclass(average, score_type):
    rng = np.random.default_rng(0)
    y, scores, by = np.sort(rng.choice(["x", "y", "z"], 200)), rng.dirichlet(np.ones(3), 200), rng.integers(0, 2, 200)
    ys, ss = spread(45, y)[0], da.from_array(scores, (60, 2))
    for groups in (None, by):
        options = {"average": average, "score_type": score_type, "by": groups}
        assert_same_report(rs.evaluate(ys, ss, **options), rs.evaluate(y, scores, **options))
    for options in ({"average": average}, {"average": None}):
        assert_close(rs.average_precision_score(ys, ss, **options), rs.average_precision_score(y, scores, **options))
        options["multi_class"] = "ovr"
        assert_close(rs.roc_auc_score(ys, ss, **options), rs.roc_auc_score(y, scores, **options))


@pytest.fixture
def frame():
    y, p = strategies.simulated(300)
    rng = np.random.default_rng(3)
    return pd.DataFrame(
        {"y": np.where(y, "fraud", "ok"), "p": p, "user": rng.integers(0, 9, 300), "w": rng.random(300)}
    )


@pytest.mark.usefixtures("no_gathering")
def test_series_are_matched_by_position(frame):
    exact = rs.roc_auc_score(frame.y, frame.p, pos_label="fraud")
    table = dd.from_pandas(frame, 4)
    uneven = dd.concat([dd.from_pandas(frame[:7], 2), dd.from_pandas(frame[7:], 2)])
    shuffled = table.shuffle("user")
    for y, p in [
        (table.y, table.p),
        (table.y.astype("category"), table[["p"]]),
        (table.y, table.p.to_dask_array()),
        (table.y, uneven.p),
        (table.y, dd.from_pandas(frame, 7).p),
        (frame.y.tolist(), table.p),
        (shuffled.y, shuffled.p),
    ]:
        assert_close(rs.roc_auc_score(y, p, pos_label="fraud"), exact)


def test_missing_values_are_refused_or_dropped(frame):
    frame.loc[[80, 81], "p"] = np.nan
    frame.loc[:74, "y"] = None  # a whole partition
    table = dd.from_pandas(frame, 4)
    with pytest.raises(ValueError, match=r"In partition \d: y_\w+ must have no missing values"):
        rs.evaluate(table.y, table.p, pos_label="fraud")
    for metrics in (None, "ks"):
        options = {"pos_label": "fraud", "missing": "drop"}
        report = rs.evaluate(table.y, table.p, metrics, **options)
        assert_same_report(report, rs.evaluate(frame.y, frame.p, metrics, **options))


def test_what_needs_the_distinct_rows_works_until_they_are_too_many(frame):
    frame["p"], frame["user"] = frame.p.round(1), frame.user % 4

    def calls(t):
        options = {"pos_label": "fraud", "confidence_level": 0.95}
        return [
            lambda: rs.evaluate(t.y, t.p, "roc_auc", cluster=t.user, method="delong", **options)["roc_auc"].std_error,
            lambda: rs.bootstrap(t.y, t.p, pos_label="fraud", n_resamples=50, method="bca").value,
        ]

    for spread_call, call in zip(calls(dd.from_pandas(frame, 3)), calls(frame), strict=True):
        with mock.patch.object(distinct, "MAX_ROWS", 100):
            assert_close(quietly(spread_call), quietly(call), 1e-9)
        with mock.patch.object(distinct, "MAX_ROWS", 10), pytest.raises(ValueError, match="10 at most"):
            spread_call()


@pytest.mark.usefixtures("no_gathering")
def test_default_intervals_whole_curves_and_hard_predictions_need_no_rows(frame):
    table, options = dd.from_pandas(frame, 3), {"pos_label": "fraud", "confidence_level": 0.95}
    for call in [
        lambda t: rs.evaluate(t.y, t.p, sample_weight=t.w, **options),
        lambda t: rs.evaluate(t.y, t.p > 0.4, by=t.user, **options),
        lambda t: rs.evaluate(t.y, t.p, ["ks", "ece", "calibration_slope"], by=t.user, pos_label="fraud"),
        lambda t: rs.evaluate(t.user, t.user // 2 * 2, ["accuracy", "recall"], score_type="label"),
    ]:
        assert_same_report(quietly(call, table), quietly(call, frame), 1e-7, WITH_INTERVALS)
    partial_areas = [rs.roc_auc_score(t.y, t.p, pos_label="fraud", max_fpr=0.3) for t in (table, frame)]
    assert_close(*partial_areas)


@pytest.mark.usefixtures("no_gathering")
def test_headers_and_labels_match_columns_as_in_memory():
    rng = np.random.default_rng(0)
    scores, y = pd.DataFrame(rng.random((60, 3)), columns=["c", "a", "b"]), pd.Series(rng.choice(list("abc"), 60))
    found = rs.roc_auc_score(dd.from_pandas(y, 3), dd.from_pandas(scores, 3), multi_class="ovr", average=None)
    assert_close(found, rs.roc_auc_score(y, scores, multi_class="ovr", average=None))
    options, wider = {"labels": list("cdab"), "average": None}, rng.random((60, 4))
    found = quietly(rs.average_precision_score, dd.from_pandas(y, 3), *spread(20, wider), **options)
    assert_close(found, quietly(rs.average_precision_score, y, wider, **options))


def test_few_rows_in_this_process_are_joined(frame):
    frame["day"] = pd.to_datetime(frame.user, unit="D")
    frame.loc[5, "p"] = np.nan
    options = {"pos_label": "fraud", "confidence_level": 0.95, "missing": "drop"}
    with mock.patch.object(engine, "MAX_JOINED_SCORES", 1000), mock.patch.object(ranges, "split", None):
        found, exact = (
            quietly(rs.evaluate, t.y, t.p, by=t.day, cluster=t.w > 0.5, **options)
            for t in (dd.from_pandas(frame, 4), frame)
        )
    assert_same_report(found, exact, 0, WITH_INTERVALS)


def test_decimals_that_could_tie_across_partitions_are_refused():
    scores = np.array([Decimal("0.1000000000000000000001"), 1, Decimal("0.1000000000000000000002"), 2], object)
    with pytest.raises(ValueError, match="more digits than float64"):
        rs.roc_auc_score(*spread(2, [0, 1, 1, 0], scores))


@pytest.mark.parametrize("options", [{}, {"labels": [7, 2, 3]}, {"normalize": "true"}], ids=str)
@pytest.mark.parametrize("dtype", [None, int, float])
def test_confusion_matrix(options, dtype):
    rng = np.random.default_rng(0)
    y, guesses = np.sort(rng.integers(0, 5, 100)), rng.integers(1, 8, 100)
    w = None if dtype is None else np.where(y == 0, 0, rng.integers(0, 9, 100) / 2).astype(dtype)
    exact = rs.confusion_matrix(y, guesses, sample_weight=w, **options)
    matrix = rs.confusion_matrix(*spread((40, 0, 60), y, guesses), sample_weight=spread(33, w)[0], **options)
    assert matrix.dtype == exact.dtype
    assert_close(matrix, exact)


def test_the_type_of_score_is_decided_for_all_the_partitions():
    report = rs.evaluate(*spread(2, [0, 1, 0, 1], [0.8, 0.9, -1, 1.2]))
    assert (report.score_type, report["roc_auc"].value) == ("score", 1)


@pytest.mark.usefixtures("no_gathering")
@for_each_expected("delong_ci")
def test_delong_agrees_with_proc(case):
    y, s = (dd.from_pandas(column, 5) for column in columns(case))
    level = case["args"]["level"]
    auc = rs.delong(y, s, pos_label=case["positive"], confidence_level=level, interval="wald")
    assert {"lower": auc.low, "upper": auc.high} == expected(case)


@pytest.mark.parametrize(
    ("y", "s", "options", "message"),
    [
        ([0, 1, 1, -1], [1, 2, 3, 4], {}, "two classes"),
        (["a", "a", "b", "b"], [1, 2, 3, 4], {}, "pos_label must say"),
        ([0, 1, 0, 1], [1, 2, 3], {}, "same length"),
        ([], [], {}, "at least one row"),
        ([0, 1, 0, 1], [1, 2, 3, np.nan], {}, "In partition 1: y_score must have no missing"),
        ([0, 1, 0, 1], [1, 2, 3, 4], {"sample_weight": [0, 0, 0, 0]}, "at least one non-zero"),
        ([0, 1, 0, 1], [1, 2, 3, 4], {"sample_weight": [1, 1, -1, 1]}, "not negative"),
        ([0, 1, 2], np.eye(3), {}, "multi_class must be"),
        ([0, 1, 2], np.eye(3), {"multi_class": "ovo"}, "needs the rows themselves"),
    ],
)
def test_bad_input(y, s, options, message):
    with pytest.raises(ValueError, match=message):
        rs.roc_auc_score(*spread(2, y, s), **options)


def test_an_accumulator_does_not_compute_a_collection():
    with pytest.raises(TypeError, match="Dask collection"):
        rs.ScoreAccumulator().update(*spread(1, [0, 1], [0.1, 0.2]))

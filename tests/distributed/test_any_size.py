"""What needs the rows in memory is done in the partitions when they are too many to fetch."""

from unittest import mock

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest

import rocsweep as rs
from rocsweep import tuning
from rocsweep.api.inputs import open_models
from rocsweep.engines.partitioned import engine, rows
from rocsweep.inference.resampling.partitioned import Round, replicates_of_ranges
from rocsweep.inference.settings import Settings
from tests.streaming.reports import WITH_INTERVALS, assert_same_report
from tests.support.catalogue import EVERY_METRIC
from tests.support.checks import assert_close, quietly
from tests.support.strategies import simulated


@pytest.fixture(autouse=True)
def _as_if_large():
    with (
        dask.config.set(scheduler="synchronous"),
        mock.patch.object(engine, "MAX_JOINED_SCORES", 0),
        mock.patch.object(rows, "MAX_ROWS", 0),
    ):
        yield


@pytest.fixture(scope="module")
def frame():
    """Each user's rows are nearly copies, and half of all the scores are one tie."""
    (y, p), rng = simulated(300, separation=1.5), np.random.default_rng(0)
    p = np.where(rng.random(300) < 0.5, 0.3, p)
    users = pd.DataFrame({"y": y, "p": p, "old": p + rng.normal(0, 0.1, 300), "user": [f"u{i}" for i in range(300)]})
    found = pd.concat([users] * 4, ignore_index=True)
    return found.assign(
        w=rng.random(1200), n=rng.integers(0, 6, 1200), site=rng.choice(list("abc"), 1200, p=[0.8, 0.1, 0.1])
    )


def both(frame, function, *arguments, **options):
    return [quietly(function, *arguments, data=data, **options) for data in (dd.from_pandas(frame, 8), frame)]


@pytest.mark.parametrize(
    "options", [{"sample_weight": "w", "cluster": "user"}, {"counts": "n", "by": "site", "higher_is_positive": False}]
)
def test_each_replicate_is_the_value_of_the_rows_drawn(frame, options):
    given = {"y_true": "y", "y_score": "p", "data": dd.from_pandas(frame, 8), "confidence_level": 0.9, **options}
    (opened,) = open_models(given).engines
    ranges, spec = opened.unit_ranges(), opened.plan.spec
    assert any(one.is_tie for one in ranges.ranges)
    metrics = [m for m in EVERY_METRIC if not m.definition.scales_with_n and m.definition.kind != "top of the list"]
    found = replicates_of_ranges(ranges, spec, metrics, Settings(0.9, n_resamples=3))
    held = [(one.first, item[0]) for one, item in zip(ranges.ranges, ranges.held.collect(), strict=True) if item]
    groups = np.concatenate([first + own.groups for first, own in held])
    y, p, units = (np.concatenate([getattr(own, name) for _, own in held]) for name in ("positive", "scores", "units"))
    weights = np.concatenate([own.weights for _, own in held]) if "cluster" in options else 1.0
    ((_, draw),) = Round(0, slice(0, 3), ranges.clusters.units if "cluster" in options else None).draws(units)
    for lane in range(3):
        drawn = {"sample_weight": weights * draw.pool[draw.offsets(units) + lane], "by": groups}
        report = quietly(rs.evaluate, y, p, metrics, higher_is_positive=spec.higher_is_positive, **drawn)
        for metric, values in zip(metrics, found, strict=True):
            np.testing.assert_allclose(values[:, lane], report[metric].value, 1e-7, 1e-9, err_msg=str(metric))


@pytest.mark.parametrize("poisson_units", [10, 10_000])
@pytest.mark.parametrize(
    "options",
    [{"cluster": "user"}, {"cluster": "user", "by": "site", "sample_weight": "w"}, {"counts": "n", "method": "normal"}],
    ids=lambda options: "-".join(options),
)
def test_standard_errors_are_those_in_memory(frame, options, poisson_units):
    metrics = ["roc_auc", "average_precision", "brier", "recall", "tp", "pr_auc_trapezoid"]
    with mock.patch.object(tuning, "POISSON_UNITS", poisson_units):
        found, exact = both(
            frame, rs.evaluate, "y", "p", metrics, confidence_level=0.9, n_resamples=600, rng=0, **options
        )
    for name in metrics:
        assert_close(found[name].value, exact[name].value)
        np.testing.assert_allclose(found[name].std_error, exact[name].std_error, 0.2, err_msg=name)
        np.testing.assert_allclose(*(one[name].high - one[name].low for one in (found, exact)), 0.25, err_msg=name)
        np.testing.assert_equal(found[name].df, exact[name].df)
    sized = both(frame, rs.bootstrap, "y", "p", "mann_whitney_u", n_resamples=600, rng=0, **options)
    np.testing.assert_allclose(sized[0].std_error, sized[1].std_error, 0.2)
    if "by" in options:
        with pytest.raises(ValueError, match="cluster"):
            found.mean()


def test_every_metric_has_an_interval_with_clusters(frame):
    report, exact = both(
        frame, rs.evaluate, "y", "p", EVERY_METRIC, cluster="user", confidence_level=0.9, n_resamples=50, rng=0
    )
    for metric in EVERY_METRIC:
        assert np.isfinite(report[metric].low) == np.isfinite(exact[metric].low), metric


def test_replicates_do_not_depend_on_the_order_within_a_partition(frame):
    table = dd.from_pandas(frame, 4)
    first, second = (
        rs.bootstrap("y", "old", data=t, n_resamples=20, rng=0)
        for t in (table, table.map_partitions(lambda p: p[::-1]))
    )
    assert_close(first.replicates, second.replicates)


@pytest.mark.parametrize("options", [{"method": "bca"}, {"stratified": True}, {"method": "delong", "cluster": "user"}])
def test_what_cannot_be_resampled_in_partitions_says_so(frame, options):
    with pytest.raises(ValueError, match="needs the rows themselves"):
        rs.bootstrap("y", "p", data=dd.from_pandas(frame, 2), **options)


@pytest.mark.parametrize(
    "options", [{}, {"by": "site", "sample_weight": "w"}, {"higher_is_positive": False, "counts": "n"}]
)
def test_best_threshold(frame, options):
    for limits in ({}, {"metric": "recall", "at_least": {"specificity": 0.8}}):
        found, exact = (
            one if isinstance(one, dict) else {0: one}
            for one in both(frame, rs.best_threshold, "y", "p", **limits, **options)
        )
        assert list(found) == list(exact)
        for key, point in exact.items():
            assert found[key].threshold == point.threshold
            assert_close(found[key]["f1"], point["f1"])


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"cluster": "user", "sample_weight": "w"},
        {"by": "site", "counts": "n", "metric": "average_precision"},
        {"by": "site", "method": "percentile"},
        {"metric": "f1", "threshold": 0.35, "method": "bootstrap"},
    ],
    ids=lambda options: "-".join(options),
)
def test_models_are_compared_on_the_same_draws(frame, options):
    frame = frame.assign(near=frame.p + (frame.old - frame.p) / 10)  # unpaired draws would give a far greater error
    found, exact = both(frame, rs.compare, "y", "p", "near", n_resamples=600, rng=0, **options)
    assert_close(found.difference, exact.difference, 1e-9)
    np.testing.assert_equal(found.n, exact.n)
    np.testing.assert_allclose(found.std_error, exact.std_error, 0.15)
    np.testing.assert_allclose(found.high - found.low, exact.high - exact.low, 0.25)


def test_few_rows_are_compared_as_in_memory(frame):
    with mock.patch.object(rows, "MAX_ROWS", 2000):
        found, exact = both(frame, rs.compare, "y", "p", "old", method="delong")
    assert found.p_value == exact.p_value
    with pytest.raises(ValueError, match="needs the rows themselves"):
        both(frame, rs.compare, "y", "p", "old", method="delong")


def test_models_crossed_keys_and_ignored_labels(frame):
    frame = frame.assign(y=frame.y.where(frame.n > 0, -100), late=frame.index > 500)
    options = {"by": ["site", "late"], "ignore_label": -100, "confidence_level": 0.9, "score_type": "score"}
    found, exact = both(frame, rs.evaluate, "y", ["p", "old"], ["roc_auc", "average_precision"], **options)
    assert (found.groups.tolist(), found.ignored) == (exact.groups.tolist(), exact.ignored)
    assert_close(found["roc_auc"].low, exact["roc_auc"].low, 1e-9)


@pytest.mark.parametrize("fetched", [0, 10**6])
def test_labels_images_and_top_k(fetched):
    rng = np.random.default_rng(0)
    marks, classes, scores = rng.integers(0, 2, (40, 3, 5)), rng.integers(0, 3, (40, 5)), rng.normal(size=(40, 3, 5))
    for y, options in [
        (marks, {"task": "multilabel"}),
        (marks, {"task": "multilabel", "average": "samples", "metrics": "f1"}),
        (marks, {"task": "binary", "metrics": "accuracy", "confidence_level": 0.9 if fetched else None}),
        (marks, {"task": "multilabel", "metrics": "roc_auc", "confidence_level": 0.9 if fetched else None}),
        (classes, {"task": "multiclass", "metrics": [rs.metric("top_k_accuracy", k=2), "roc_auc"]}),
    ]:
        with mock.patch.object(rows, "MAX_ROWS", fetched):
            found = quietly(
                rs.evaluate, da.from_array(y, 15), da.from_array(scores, (15, 2, 5)), score_type="logit", **options
            )
        assert_same_report(found, quietly(rs.evaluate, y, scores, score_type="logit", **options), 1e-9, WITH_INTERVALS)

"""Spark DataFrames give what the same rows give in memory."""

import os
import time
from unittest import mock

import numpy as np
import pandas as pd
import pytest
from pyspark.ml.classification import LogisticRegression
from pyspark.ml.evaluation import BinaryClassificationEvaluator
from pyspark.ml.feature import VectorAssembler
from pyspark.ml.tuning import CrossValidator, ParamGridBuilder
from pyspark.sql import functions

import rocsweep as rs
from rocsweep.engines.partitioned import engine, rows
from rocsweep.engines.partitioned import spark as backend
from rocsweep.integrations.spark import Evaluator
from tests.streaming.reports import WITH_INTERVALS, assert_same_report
from tests.support.checks import assert_close
from tests.support.strategies import simulated


@pytest.fixture(scope="module")
def frame():
    (y, p), rng = simulated(900), np.random.default_rng(0)
    others = {"w": rng.random(900), "site": rng.choice(["b", "a"], 900), "user": rng.integers(0, 200, 900)}
    return pd.DataFrame({"label": y * 1.0, "a.b`c": p, "old": p + rng.normal(0, 0.2, 900), **others})


@pytest.fixture(scope="module")
def table(spark, frame):
    return spark.createDataFrame(frame).repartition(3)


@pytest.fixture
def as_if_large():
    with (
        mock.patch.object(engine, "MAX_JOINED_SCORES", 0),
        mock.patch.object(rows, "MAX_ROWS", 0),
        mock.patch.object(backend, "MAX_FETCHED_BYTES", 0),
    ):
        yield


@pytest.mark.usefixtures("as_if_large")
def test_a_report_by_group_with_weights_and_intervals(table, frame):
    options = {"by": "site", "sample_weight": "w", "confidence_level": 0.95}
    with mock.patch.object(backend, "FAN_IN", 2):
        found = rs.evaluate("label", "a.b`c", data=table, **options)
    assert_same_report(found, rs.evaluate("label", "a.b`c", data=frame, **options), 1e-7, WITH_INTERVALS)


@pytest.mark.usefixtures("as_if_large")
def test_thresholds_groups_and_clustered_replicates(table, frame):
    for call, tolerance in [
        (lambda data: rs.best_threshold("label", "old", data=data).threshold, 0),
        (lambda data: rs.group_auc_score("label", "old", "user", data=data), 1e-12),
        (lambda data: rs.compare("label", "a.b`c", "old", data=data, n_resamples=999, rng=0).std_error, 0.12),
        (lambda data: rs.bootstrap("label", "old", data=data, cluster="user", n_resamples=999, rng=0).std_error, 0.12),
    ]:
        assert call(table) == pytest.approx(call(frame), rel=tolerance)


@pytest.mark.usefixtures("as_if_large")
def test_the_table_is_read_once_and_a_killed_worker_changes_nothing(spark, table, frame, tmp_path):
    marker, seen = tmp_path / "killed", spark.sparkContext.accumulator(0)

    def die_once(batches):
        for batch in batches:
            try:
                marker.touch(exist_ok=False)
            except FileExistsError:
                seen.add(len(batch))
                yield batch
            else:
                os._exit(1)

    found = rs.evaluate(
        "label", "old", "roc_auc", data=table.select("label", "old").mapInArrow(die_once, "label double, old double")
    )
    assert marker.exists()
    assert (found["roc_auc"].value, seen.value) == (rs.roc_auc_score(frame.label, frame.old), len(frame))


@pytest.mark.usefixtures("as_if_large")
def test_the_cache_is_released(spark, table):
    rs.evaluate("label", "old", "roc_auc", data=table)
    for _ in range(300):
        if not (cached := spark.sparkContext._jsc.getPersistentRDDs().size()):
            break
        time.sleep(0.1)
    assert cached == 0


@pytest.mark.usefixtures("as_if_large")
def test_errors_are_plain(table):
    with_gap = table.withColumn("old", functions.when(table.user != 3, table.old))
    for data, options, error, message in [
        (with_gap, {}, ValueError, "y_score must have no missing values"),
        (table.limit(0), {}, ValueError, "at least one row"),
        (table, {"by": "cite"}, ValueError, "Did you mean 'site'"),
        (table, {"sample_weight": np.ones(900)}, TypeError, "must name columns of data"),
    ]:
        with pytest.raises(error, match=message):
            rs.evaluate("label", "old", data=data, **options)


def test_cross_validation_reads_vectors_and_agrees_with_mllib(table, tmp_path):
    data = VectorAssembler(inputCols=["old", "w"], outputCol="features").transform(table)
    model = LogisticRegression(maxIter=5)
    grid = ParamGridBuilder().addGrid(model.regParam, [10.0, 0.0]).build()
    search = CrossValidator(
        estimator=model, estimatorParamMaps=grid, evaluator=Evaluator("log_loss"), numFolds=2, seed=0
    )
    best = search.fit(data).bestModel
    assert best.getRegParam() == 0
    predicted = best.transform(data)
    Evaluator(weightCol="w").save(str(tmp_path / "evaluator"))
    theirs = BinaryClassificationEvaluator(weightCol="w", numBins=0).evaluate(predicted)
    assert_close(Evaluator.load(str(tmp_path / "evaluator")).evaluate(predicted), theirs, 1e-9)
    with pytest.raises(ValueError, match="neither"):
        Evaluator("prevalence")

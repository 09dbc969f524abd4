"""Parquet files, Spark and Dask"""

import atexit
import functools
import tempfile
from pathlib import Path

import dask.array as da
import duckdb
import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.dataset
import pyarrow.parquet

import rocsweep as rs
from bench import data
from bench.workload import Workload
from tests.support.spark import start

_SQL = """
with tally as (select s, sum(y) as p, sum(1 - y) as n from read_parquet(?) group by s)
select sum(p * (below - n / 2)) / sum(p) / sum(n) from (select *, sum(n) over (order by s) as below from tally)
"""


def _folder():
    folder = tempfile.TemporaryDirectory()
    atexit.register(folder.cleanup)
    return Path(folder.name)


@functools.cache
def _parquet(rows=3 * 10**7):
    (y, s), path = data.probabilities(rows), _folder() / "rows.parquet"
    pyarrow.parquet.write_table(pa.table({"y": y, "s": s, "g": np.random.default_rng(0).integers(0, 200, rows)}), path)
    return (str(path),)


def _of_file(**options):
    return lambda path: lambda: _auc(pyarrow.dataset.dataset(path), **options)


def _auc(table, **options):
    return rs.evaluate("y", "s", "roc_auc", data=table, **options)["roc_auc"].value


def _polars_by_group(path):
    y = pl.col("y")
    positives, negatives = y.sum(), (1 - y).sum()
    auc = ((pl.col("s").rank() * y).sum() - positives * (positives + 1) / 2) / positives / negatives
    return lambda: pl.scan_parquet(path).group_by("g").agg(auc=auc).sort("g").collect()["auc"].to_numpy()


def _on_spark():
    table = start(_folder()).read.parquet(*_parquet(10**7)).selectExpr("double(y) as y", "s").cache()
    table.count()
    return (table,)


def _mllib(table):
    from pyspark.ml.evaluation import BinaryClassificationEvaluator

    return lambda: BinaryClassificationEvaluator(labelCol="y", rawPredictionCol="s", numBins=0).evaluate(table)


def _on_threads(y, s):
    return functools.partial(rs.roc_auc_score, *(da.from_array(column, 10**6) for column in (y, s)))


WORKLOADS = [
    Workload(
        "AUC of a Parquet file, 3 x 10^7 rows",
        _parquet,
        _of_file(),
        {"DuckDB SQL": lambda path: lambda: duckdb.execute(_SQL, [path]).fetchone()[0]},
        at_least=8,
    ),
    Workload("The same in 200 groups", _parquet, _of_file(by="g"), {"Polars": _polars_by_group}, at_least=4),
    Workload(
        "AUC on local Spark, 10^7 rows", _on_spark, lambda table: lambda: _auc(table), {"MLlib": _mllib}, at_least=10
    ),
    Workload(
        "AUC on Dask's threads, 10^7 rows",
        lambda: data.probabilities(10**7),
        _on_threads,
        {"in memory": lambda y, s: functools.partial(rs.roc_auc_score, y, s)},
        at_most=4,
    ),
]

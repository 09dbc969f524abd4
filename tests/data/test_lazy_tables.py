"""Tables that are read in batches give what the same table gives in memory."""

from unittest import mock

import duckdb
import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.dataset
import pyarrow.parquet
import pytest

import rocsweep as rs
from rocsweep.data import lazy_tables
from tests.streaming.reports import WITH_INTERVALS, assert_same_report
from tests.support.strategies import simulated

ODD = '^a.*"b$'  # a pattern to Polars, a path to Arrow, and the end of a name to SQL
Y, P = simulated(5000)
TABLE = pa.table({"y": Y, ODD: P, "old": P**2, "site": np.array(["b", "a", "c"])[np.arange(5000) % 3], "w": P + 1})
READERS = {
    "polars": pl.scan_parquet,
    "duckdb": lambda path: duckdb.connect().read_parquet(str(path)),
    "dataset": pyarrow.dataset.dataset,
    "scanner": lambda path: pyarrow.dataset.dataset(path).scanner(),
    "reader": lambda path: pyarrow.parquet.read_table(path).to_reader(300),
}


@pytest.fixture(params=READERS)
def lazy(request, tmp_path):
    def make(table=TABLE):
        pyarrow.parquet.write_table(table, tmp_path / "rows.parquet", row_group_size=700)
        return READERS[request.param](tmp_path / "rows.parquet")

    with mock.patch.object(lazy_tables, "BATCH_ROWS", 1000):
        yield make


def test_reports_and_thresholds(lazy):
    options = {"by": "site", "sample_weight": "w", "confidence_level": 0.9}
    found, exact = (rs.evaluate("y", ODD, data=data, **options) for data in (lazy(), TABLE))
    assert_same_report(found, exact, 1e-9, WITH_INTERVALS)
    assert rs.best_threshold("y", ODD, data=lazy()).threshold == rs.best_threshold(Y, P).threshold


def test_errors(lazy):
    with pytest.raises(ValueError, match="Did you mean 'site'"):
        rs.evaluate("y", "old", by="cite", data=lazy())
    with pytest.raises(TypeError, match="sample_weight must name columns"):
        rs.evaluate("y", "old", sample_weight=P, data=lazy())
    with pytest.raises(ValueError, match="at least one row"):
        rs.evaluate("y", "old", data=lazy(TABLE[:0]))


def test_only_the_columns_named_are_computed():
    relation = duckdb.connect().sql("select i % 2 as y, i as s, error('read') as other from range(4) as t(i)")
    frame = pl.LazyFrame({"y": [0, 1, 0, 1], "s": range(4), "other": "x"}).with_columns(pl.col("other").cast(int))
    for data in (relation, frame):
        assert rs.evaluate("y", "s", "roc_auc", data=data)["roc_auc"].value == 0.75

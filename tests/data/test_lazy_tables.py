"""Tables that are read in batches give what the same table gives in memory."""

import gc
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
from rocsweep.streaming import tables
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


@pytest.fixture(autouse=True, params=[0, 10**6], ids=["streamed", "held"])
def _route(request):
    with mock.patch.object(tables, "MAX_HELD_BYTES", request.param):
        yield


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


def test_max_bytes_gives_bounds_over_all_groups_and_models(lazy):
    options = {"metrics": ["roc_auc", "brier"], "by": "site"}
    found = rs.evaluate("y", [ODD, "old"], data=lazy(), max_bytes=20_000, **options)
    exact = rs.evaluate("y", [ODD, "old"], data=TABLE, **options)
    low, high = found["roc_auc"].bounds
    assert ((low < exact["roc_auc"].value) & (exact["roc_auc"].value < high) & (high - low < 0.1)).all()
    np.testing.assert_allclose(found["brier"].value, exact["brier"].value, 1e-12)
    with pytest.raises(ValueError, match="cluster needs the rows"):
        rs.evaluate("y", "old", cluster="site", data=lazy(), max_bytes=20_000)
    with pytest.raises(ValueError, match="at least one row"):
        rs.evaluate("y", "old", data=lazy(TABLE[:0]), max_bytes=20_000)


def test_clusters_and_missing_values_are_as_in_memory(lazy):
    table = TABLE.set_column(2, "old", pa.array(P**2, mask=np.arange(5000) % 1500 == 1499))
    for options in ({"cluster": "site", "confidence_level": 0.9}, {}):
        options = {"metrics": "roc_auc", "missing": "drop", **options}
        found, exact = (rs.evaluate("y", [ODD, "old"], data=data, **options) for data in (lazy(table), table))
        assert (found.dropped, found.n) == (3, 4997)
        np.testing.assert_allclose(found["roc_auc"].value, exact["roc_auc"].value, 1e-12)
        np.testing.assert_allclose(found["roc_auc"].low, exact["roc_auc"].low, 1e-12)
    with pytest.raises(ValueError, match="missing values"):
        rs.evaluate("y", "old", data=lazy(table))


def test_a_reader_is_consumed_as_it_is_summarized():
    def batches():
        for seed in range(40):
            held.append(pa.total_allocated_bytes())
            y, p = simulated(1000, seed=seed)
            yield pa.record_batch({"y": y.tolist(), "p": p.tolist()})

    held = []
    gc.collect()
    reader = pa.RecordBatchReader.from_batches(pa.schema({"y": pa.int64(), "p": pa.float64()}), batches())
    with mock.patch.object(lazy_tables, "BATCH_ROWS", 1000):
        assert rs.evaluate("y", "p", data=reader, max_bytes=10_000).n == 40_000
    assert len(held) == 40
    assert max(held) - held[0] < 5 * 16_000

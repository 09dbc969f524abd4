"""The arguments' rows stay together, and stay the same from one pass to the next, or there is an error."""

import itertools
from unittest import mock

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest

import rocsweep as rs
from rocsweep.engines.partitioned import engine
from tests.distributed import pairing
from tests.support.checks import assert_close
from tests.support.strategies import simulated


@pytest.fixture(autouse=True, params=[0, 10**6], ids=["shuffled", "joined"])
def _route(request):
    with dask.config.set(scheduler="threads"), mock.patch.object(engine, "MAX_JOINED_SCORES", request.param):
        yield


@pytest.mark.parametrize("method", ["disk", "tasks"])
@pytest.mark.parametrize("reorder", pairing.REORDERINGS)
def test_shuffled_rows_stay_paired(reorder, method):
    with dask.config.set({"dataframe.shuffle.method": method}):
        pairing.check_pairs(reorder)


def test_columns_of_files_stay_paired_however_many_each_reads(tmp_path):
    y, s = simulated(1200)
    dd.from_pandas(pd.DataFrame({"y": y, "s": s, **dict.fromkeys("abcdef", s)}), 12).to_parquet(tmp_path)
    x = dd.read_parquet(tmp_path)
    for pair in [(x.y, x.s), (x.y, x.map_partitions(pairing.predict)), (x.y.values, x.s), (x.y.values, x.s.values)]:
        assert_close(rs.roc_auc_score(*pair), rs.roc_auc_score(y, s))


@pytest.mark.parametrize("change", [lambda s, n: s + n * 1e-9, np.roll], ids=["values", "pairs"])
@pytest.mark.parametrize("metric", ["roc_auc", "brier"])
def test_data_that_differs_between_passes_is_refused(change, metric):
    (y, s), calls = simulated(100), itertools.count(1)
    scores = da.from_array(s, 50).map_blocks(lambda block: change(block, next(calls)), meta=s[:0], name="changing")
    with pytest.raises(ValueError, match="has changed"):
        rs.evaluate(da.from_array(y, 50), scores, metric)

"""After a shuffle, columns that Dask computes apart may come in different orders."""

import dask.dataframe as dd
import pandas as pd
import pytest

import rocsweep as rs
from tests.support.checks import assert_close
from tests.support.strategies import simulated

REORDERINGS = {
    "shuffle": lambda frame: frame.shuffle("k"),
    "merge": lambda frame: frame.merge(dd.from_pandas(pd.DataFrame({"k": range(5), "z": 1}), 3), broadcast=False),
    "set_index": lambda frame: frame.set_index("k"),
    "sort_values": lambda frame: frame.sort_values("k"),
}


def predict(part):
    return part.s * 2


def check_pairs(reorder):
    y, s = simulated(4000)
    exact = rs.roc_auc_score(y, s)
    x = REORDERINGS[reorder](dd.from_pandas(pd.DataFrame({"y": y, "s": s, "k": pd.RangeIndex(4000) % 5}), 6))
    matrix, held = x[["y", "s"]].values, x.persist()
    for pair in [
        (x.y, x.s),
        (x.y, x.map_partitions(predict)),
        (x.y, x.s.repartition(npartitions=1)),
        (matrix[:, 0], matrix[:, 1]),
        (held.y.values, held.s.values),
    ]:
        assert_close(rs.roc_auc_score(*pair), exact)
    for pair in [(x.y.values, x.s.values), (x.y, x.s.to_dask_array()), (x.y.compute(), x.s)]:
        with pytest.raises(ValueError, match="one run of the same shuffle"):
            rs.roc_auc_score(*pair)
    with pytest.raises(ValueError, match="one run of the same shuffle"):
        rs.confusion_matrix(x.y.values, x.s.values > 0.5)

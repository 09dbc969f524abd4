"""On a real cluster of worker processes, which talk over loopback."""

import os
from unittest import mock

import dask.array as da
import numpy as np
import pytest
from dask.distributed import Client, LocalCluster, WorkerPlugin

import rocsweep as rs
from rocsweep.engines.partitioned import engine
from rocsweep.summaries.weighted_tally import WeightedTally
from tests.distributed import pairing
from tests.streaming.reports import WITH_INTERVALS, assert_same_report
from tests.support import strategies
from tests.support.checks import assert_close

CHUNKS = (500, 0, 300, 400, 800, 0, 1000)


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "worker_dashboard_address": "127.0.0.1:0"}
    folder = tmp_path_factory.mktemp("dask")
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, processes=True, local_directory=folder, **options) as cluster,
        Client(cluster) as client,
    ):
        yield client


@pytest.fixture(autouse=True)
def _as_if_large():
    with mock.patch.object(engine, "MAX_JOINED_SCORES", 0):
        yield


@pytest.fixture(scope="module")
def rows():
    y, p = strategies.simulated(sum(CHUNKS))
    y[500:800], p[800:1200] = 1, 0.25  # a partition of one class, and one that is all tied
    return y, p, np.random.default_rng(1).integers(0, 3, len(y))


@pytest.mark.usefixtures("client")
def test_empty_one_class_and_tied_partitions(rows):
    y, p, by = rows
    ys, ps, bys = (da.from_array(column, (CHUNKS,)).persist() for column in rows)
    assert rs.roc_auc_score(ys, ps) == rs.roc_auc_score(y, p)
    assert_close(rs.average_precision_score(ys, ps), rs.average_precision_score(y, p))
    np.testing.assert_array_equal(rs.confusion_matrix(ys, ps >= 0.5), rs.confusion_matrix(y, p >= 0.5))
    options = {"metrics": "roc_auc", "confidence_level": 0.95, "method": "delong"}
    report = rs.evaluate(ys, ps, by=bys, **options)
    assert_same_report(report, rs.evaluate(y, p, by=by, **options), 1e-10, WITH_INTERVALS)


@pytest.mark.usefixtures("client")
@pytest.mark.parametrize("reorder", pairing.REORDERINGS)
def test_shuffled_rows_stay_paired(reorder):
    pairing.check_pairs(reorder)


def test_a_worker_lost_in_the_middle_of_the_shuffle(client, rows, tmp_path):
    marker = tmp_path / "lost"

    class DieOnce(WorkerPlugin):
        """The first worker to finish a score range exits, with the pieces that it holds for the others."""

        def setup(self, worker):
            self.worker = worker

        def transition(self, key, start, finish, **kwargs):
            if (
                finish == "memory"
                and "rocsweep_combine" in str(key)
                and isinstance(self.worker.data[key], WeightedTally)
            ):
                try:
                    marker.touch(exist_ok=False)
                except FileExistsError:
                    return
                os._exit(1)

    y, p, _ = rows
    client.register_plugin(DieOnce(), name="die-once")
    report = rs.evaluate(da.from_array(y, (CHUNKS,)), da.from_array(p, (CHUNKS,)), confidence_level=0.95)
    assert marker.exists()
    assert_same_report(report, rs.evaluate(y, p, confidence_level=0.95), 1e-7, WITH_INTERVALS)

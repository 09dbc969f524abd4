"""The long runs: `python -m bench.scale bounded`, and likewise `parquet` and `dask`.

Each exits with status 1 if it misses its target. `--rows` makes a shorter run.
"""

import argparse
import math
import resource
import sys
import tempfile
import time

import numpy as np
from scipy.special import ndtr

import rocsweep as rs
from bench import data

BATCH_ROWS = 10**6
FILE_ROWS = 10**7
PARTITION_ROWS = 4 * 10**6
TRUE_AUC = ndtr(1.2 / math.sqrt(2))  # of the distributions behind `data.probabilities`


def _peak_megabytes():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def _near_truth(auc, rows):
    return abs(auc - TRUE_AUC) < 3 / math.sqrt(rows)  # about six standard errors


def _bounded_run(rows):
    """The seconds for each row, with the making of the data left out, and the peak memory."""
    accumulator, seconds = rs.ScoreAccumulator(2**20), 0.0
    for seed in range(rows // BATCH_ROWS):
        batch = data.probabilities(BATCH_ROWS, seed=seed)
        start = time.perf_counter()
        accumulator.update(*batch)
        seconds += time.perf_counter() - start
    auc = accumulator.evaluate("roc_auc")["roc_auc"]
    width = auc.bounds[1] - auc.bounds[0]
    print(
        f"{rows:>13,} rows: {1e9 * seconds / rows:.1f} ns a row, {accumulator.nbytes:,} bytes held, "
        f"process peak {_peak_megabytes():.0f} MB, AUC {auc.value:.6f} within bounds {width:.1e} wide"
    )
    return seconds / rows, _peak_megabytes(), width < 2e-4 and _near_truth(auc.value, rows)


def bounded(rows=10**9):
    rs.ScoreAccumulator(2**20).update(*data.probabilities(BATCH_ROWS))  # loads the kernels
    (short_time, short_peak, _), (long_time, long_peak, is_valid) = _bounded_run(10**7), _bounded_run(rows)
    print(f"Time for each row: {long_time / short_time:.2f} times that at 10^7. The target is 1.2 at most.")
    return is_valid and long_time <= 1.2 * short_time and long_peak <= 1.1 * short_peak


def _parquet_run(path, rows):
    import pyarrow.dataset

    table = pyarrow.dataset.dataset([path] * max(rows // FILE_ROWS, 1))  # one file many times, to spare the disk
    start = time.perf_counter()
    report = rs.evaluate("y", "s", data=table, max_bytes=2**20)
    seconds, auc = time.perf_counter() - start, report["roc_auc"]
    print(
        f"{report.n:>13,} rows: {seconds:.1f} s, process peak {_peak_megabytes():.0f} MB, "
        f"AUC {auc.value:.6f} within bounds {auc.bounds[1] - auc.bounds[0]:.1e} wide"
    )
    return seconds, _near_truth(auc.value, FILE_ROWS)


def parquet(rows=10**9):
    import pyarrow.parquet

    with tempfile.TemporaryDirectory() as folder:
        path, schema = f"{folder}/rows.parquet", pyarrow.schema({"y": pyarrow.int64(), "s": pyarrow.float64()})
        with pyarrow.parquet.ParquetWriter(path, schema) as writer:
            for seed in range(FILE_ROWS // BATCH_ROWS):
                writer.write_table(pyarrow.table(list(data.probabilities(BATCH_ROWS, seed=seed)), schema=schema))
        _, (short, _), (long, is_right) = (_parquet_run(path, size) for size in (FILE_ROWS, rows // 10, rows))
    print(f"Ten times the rows take {long / short:.1f} times as long. The targets are 12 at most, and 1,000 MB.")
    return is_right and long <= 12 * short and _peak_megabytes() <= 1000


def dask(rows=3 * 10**8):
    import dask.array as da
    from dask import delayed
    from dask.distributed import Client, LocalCluster

    sizes = np.diff([*range(0, rows, PARTITION_ROWS), rows]).tolist()
    parts = [delayed(data.probabilities, nout=2)(size, seed=seed) for seed, size in enumerate(sizes)]
    y, scores = (
        da.concatenate([da.from_delayed(part[i], (size,), dtype) for part, size in zip(parts, sizes, strict=True)])
        for i, dtype in enumerate((np.int64, np.float64))
    )
    workers = {"n_workers": 2, "threads_per_worker": 1, "memory_limit": "1.5GB"}
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "worker_dashboard_address": "127.0.0.1:0"}
    with (
        tempfile.TemporaryDirectory() as spill,
        LocalCluster(local_directory=spill, **workers, **loopback) as cluster,
        Client(cluster) as client,
    ):
        before, start = set(client.nthreads()), time.perf_counter()
        auc = rs.roc_auc_score(y, scores)
        seconds, peaks = time.perf_counter() - start, client.run(_peak_megabytes)
    survived = set(peaks) == before  # a worker that passes its limit is replaced, at a new address
    print(f"{rows:,} rows: AUC {auc:.9f} in {seconds:.0f} s, worker peaks {[round(mb) for mb in peaks.values()]} MB")
    print("No worker was restarted." if survived else "A worker was restarted.")
    return survived and _near_truth(auc, rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", choices=["bounded", "parquet", "dask"])
    parser.add_argument("--rows", type=lambda text: int(float(text)))
    arguments = parser.parse_args()
    run = {"bounded": bounded, "parquet": parquet, "dask": dask}[arguments.run]
    sys.exit(0 if (run(arguments.rows) if arguments.rows else run()) else 1)

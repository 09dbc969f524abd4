"""Forks, spawned processes, workers, threads and interpreter exit."""

import multiprocessing

import pytest

from tests.process.running import LARGE_AUC, NO_THREAD_SETTINGS, SMALL_AUC, run

needs_fork = pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="there is no fork here")
OUR_THREADS = """
import threading

def our_threads():
    return sum(thread.name.startswith("rocsweep") for thread in threading.enumerate())
"""


@pytest.mark.parametrize("method", multiprocessing.get_all_start_methods())
def test_children_get_threads_of_their_own(method, tmp_path):
    script = """
        import multiprocessing

        def child():
            return is_right(), our_threads()

        if __name__ == "__main__":
            print(*child())
            with multiprocessing.get_context(METHOD).Pool(1) as pool:
                print(*pool.apply_async(child).get(300))
    """
    parts = LARGE_AUC, OUR_THREADS, f"METHOD = {method!r}", script
    assert run(*parts, file=tmp_path / "main.py", ROCSWEEP_NUM_THREADS=2) == ["True", "1"] * 2


@needs_fork
def test_a_fork_while_another_thread_compiles(tmp_path):
    script = """
        import multiprocessing, threading
        from numba.core import event

        compiling = threading.Event()

        class Signal(event.Listener):
            def on_start(self, _):
                compiling.set()

            def on_end(self, _):
                pass

        event.register("numba:compile", Signal())
        threading.Thread(target=auc).start()
        assert compiling.wait(300)
        with multiprocessing.get_context("fork").Pool(1) as pool:
            print(pool.apply_async(auc, ["float32"]).get(300))
    """
    assert run(SMALL_AUC, script, ROCSWEEP_CACHE_DIR=tmp_path) == ["0.75"]


def test_joblib_workers_share_the_cores():
    script = """
        from joblib import Parallel, cpu_count, delayed

        def work():
            return is_right() and rs.get_num_threads() == max(cpu_count() // 2, 1) > our_threads()

        print(*Parallel(2)(delayed(work)() for _ in range(2)))
    """
    assert run(LARGE_AUC, OUR_THREADS, script, **NO_THREAD_SETTINGS) == ["True", "True"]


def test_data_loader_workers_keep_to_one_thread_and_pytorch_keeps_its_settings(tmp_path):
    script = """
        import torch

        class Work(torch.utils.data.Dataset):
            def __len__(self):
                return 2

            def __getitem__(self, _):
                return f"{is_right()} {rs.get_num_threads()} {our_threads()}"

        if __name__ == "__main__":
            before = torch.get_num_threads(), torch.get_rng_state().tolist()
            print(is_right(), rs.get_num_threads(), before == (torch.get_num_threads(), torch.get_rng_state().tolist()))
            print(*torch.utils.data.DataLoader(Work(), batch_size=None, num_workers=2))
    """
    variables = NO_THREAD_SETTINGS | {"OMP_NUM_THREADS": 2}
    printed = run(LARGE_AUC, OUR_THREADS, script, file=tmp_path / "main.py", **variables)
    assert printed == ["True", "2", "True", *["True", "1", "0"] * 2]


def test_many_threads_from_the_first_call_on_get_the_same_bits_from_one_pool():
    script = """
        from concurrent.futures import ThreadPoolExecutor
        import numpy as np
        import rocsweep as rs

        rng = np.random.default_rng(0)
        y, s, w = rng.integers(0, 2, 200_000), rng.random(200_000), rng.random(200_000)
        together = threading.Barrier(12)
        calls = [
            lambda: rs.roc_auc_score(y, s, sample_weight=w),
            lambda: rs.evaluate(y, s)["log_loss"].value,
            lambda: rs.bootstrap(y, s, n_resamples=20, method="percentile", rng=0).low,
        ] * 4

        def at_once(call):
            together.wait()
            return call()

        with ThreadPoolExecutor(12) as pool:
            results = list(pool.map(at_once, calls))
        print(our_threads() <= 2)
        rs.set_num_threads(1)
        print(results == [call() for call in calls])
    """
    assert run(OUR_THREADS, script, ROCSWEEP_NUM_THREADS=3) == ["True", "True"]


@pytest.mark.parametrize("earlier", ["", "is_right()"], ids=["first call", "later call"])
def test_at_interpreter_exit(earlier):
    script = "import atexit, threading; atexit.register(lambda: print(is_right()))"
    assert run(LARGE_AUC, earlier, script, ROCSWEEP_NUM_THREADS=2) == ["True"]

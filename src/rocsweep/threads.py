"""The thread pool that runs serial kernels side by side.

Numba's own `parallel=True` kills forked children or aborts under two calling threads, depending on the
threading layer, so the kernels only release the GIL. Callers split work by the data alone and get results
back in order, which makes the bits the same on any number of threads.
"""

import contextlib
import functools
import math
import operator
import os
import sys
from collections.abc import Callable, Sequence
from concurrent.futures import Executor, Future
from pathlib import Path
from typing import Any, TypeVar

from rocsweep import tuning
from rocsweep.subnormals import keep_subnormals

Item = TypeVar("Item")
Result = TypeVar("Result")

_MAX_THREADS = 1024
_CGROUP = "/sys/fs/cgroup"
_chosen: int | None = None


@functools.lru_cache(maxsize=1)
def _pool(workers: int) -> Executor:
    from concurrent.futures import ThreadPoolExecutor  # this import itself raises at interpreter exit

    return ThreadPoolExecutor(workers, "rocsweep")


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.cache_clear)  # the parent's threads do not exist in the child


def set_num_threads(n: int | None) -> None:
    """Use at most `n` threads from now on, in this process.

    Results have the same bits on any number of threads.

    Parameters
    ----------
    n : int or None
        From 1 to 1,024, counting the calling thread. None restores the default, which `get_num_threads` describes.

    Examples
    --------
    >>> set_num_threads(1)
    >>> get_num_threads()
    1
    >>> set_num_threads(None)
    """
    global _chosen
    if n is not None and (isinstance(n, bool) or not hasattr(n, "__index__")):
        raise TypeError(f"n must be a whole number of threads or None, but is {n!r}.")
    if n is not None and not 1 <= n <= _MAX_THREADS:
        raise ValueError(f"n must be from 1 to {_MAX_THREADS} threads, but is {n}. Pass None for the default.")
    _chosen = None if n is None else operator.index(n)


def get_num_threads() -> int:
    """The number of threads that large inputs get.

    It comes from `set_num_threads`, else `ROCSWEEP_NUM_THREADS`, else `OMP_NUM_THREADS`, else it is the
    number of cores that the process may use. In a PyTorch DataLoader worker the last two give way to 1.

    Returns
    -------
    int
        The number of threads, counting the calling one. Small inputs run on that one alone.

    Examples
    --------
    >>> get_num_threads() >= 1
    True
    """
    if _chosen is not None:
        return _chosen
    if own := os.environ.get("ROCSWEEP_NUM_THREADS", "").strip():
        if not own.isdecimal() or int(own) < 1:
            raise ValueError(f"ROCSWEEP_NUM_THREADS must be a whole number from 1 up, but is {own!r}.")
        return min(int(own), _MAX_THREADS)
    if _in_data_loader_worker():
        return 1
    outermost = os.environ.get("OMP_NUM_THREADS", "").split(",")[0].strip()
    if outermost.isdecimal() and int(outermost) > 0:
        return min(int(outermost), _MAX_THREADS)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(cores, _cores_in_quota(_CGROUP))


def _in_data_loader_worker() -> bool:
    """PyTorch keeps its workers to one thread each, but sets no variable to say so."""
    worker_info = getattr(sys.modules.get("torch.utils.data"), "get_worker_info", None)
    return worker_info is not None and worker_info() is not None


@functools.cache
def _cores_in_quota(cgroup: str) -> int:
    """A container's CPU limit, which the affinity mask does not show. The files are those of cgroup v2 and v1."""
    for names in (["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"]):
        with contextlib.suppress(OSError, ValueError):  # no limit is written "max" or -1
            quota, period = map(int, " ".join(Path(cgroup, name).read_text() for name in names).split())
            if quota > 0 and period > 0:
                return math.ceil(quota / period)
    return _MAX_THREADS


def run(task: Callable[[Item], Result], items: Sequence[Item], *, rows: int) -> list[Result]:
    """`[task(item) for item in items]`, on all threads if `rows` rows of work are enough to pay for them.

    The caller works too and never waits for a task that has not started, so calls may nest.
    """
    if len(items) <= 1 or rows <= tuning.ONE_RANGE_ROWS:
        return [task(item) for item in items]
    results: list[Any] = [None] * len(items)
    waiting = list(range(len(items)))[::-1]

    @keep_subnormals  # a thread of the pool inherits its mode from whichever call started it
    def work() -> None:
        try:
            while True:
                try:
                    index = waiting.pop()
                except IndexError:
                    return
                results[index] = task(items[index])
        finally:
            waiting.clear()  # an error or Ctrl-C in one thread stops the others

    helpers: list[Future[None]] = []
    with contextlib.suppress(RuntimeError):  # no thread can start at interpreter exit, or past the system's limit
        workers = get_num_threads() - 1
        for _ in range(min(workers, len(items) - 1)):
            helpers.append(Future())  # our own, since a `submit` that raises may have queued the work all the same
            _pool(workers).submit(_run_unless_cancelled, helpers[-1], work)
    work()
    for helper in helpers:
        if not helper.cancel():
            helper.result()
    return results


def _run_unless_cancelled(future: Future[None], work: Callable[[], None]) -> None:
    if future.set_running_or_notify_cancel():
        try:
            work()
        except BaseException as error:
            future.set_exception(error)
        else:
            future.set_result(None)


def slices(length: int, step: int) -> list[slice]:
    """Split `range(length)` into consecutive slices of `step` items."""
    return [slice(start, min(start + step, length)) for start in range(0, length, step)]


def run_blocks(task: Callable[[slice], Result], rows: int) -> list[Result]:
    """Run `task` on each cache-sized block of `rows` rows."""
    if rows <= tuning.BLOCK_ROWS:
        return [task(slice(0, rows))]
    return run(task, slices(rows, tuning.BLOCK_ROWS), rows=rows)

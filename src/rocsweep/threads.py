"""The thread pool that runs serial kernels side by side.

Numba's own `parallel=True` kills forked children or aborts under two calling threads, depending on the
threading layer, so the kernels only release the GIL. Callers cut work by the data alone and get results
back in order, which makes the bits the same on any number of threads.
"""

import contextlib
import functools
import operator
import os
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

from rocsweep import tuning

Item = TypeVar("Item")
Result = TypeVar("Result")

_MAX_THREADS = 1024
_chosen: int | None = None


@functools.lru_cache(maxsize=1)
def _pool(workers: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(workers, "rocsweep")


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.cache_clear)  # the parent's threads do not exist in the child


def set_num_threads(n: int | None) -> None:
    """Use at most `n` threads from now on, in this process. `None` restores the default."""
    global _chosen
    if n is not None and (isinstance(n, bool) or not hasattr(n, "__index__")):
        raise TypeError(f"n must be a whole number of threads or None, but is {n!r}.")
    if n is not None and not 1 <= n <= _MAX_THREADS:
        raise ValueError(f"n must be from 1 to {_MAX_THREADS} threads, but is {n}. Pass None for the default.")
    _chosen = None if n is None else operator.index(n)


def get_num_threads() -> int:
    """The number of threads that large inputs get.

    It comes from `set_num_threads`, else `ROCSWEEP_NUM_THREADS`, else `OMP_NUM_THREADS`, else it is the
    number of cores that the process may use.
    """
    if _chosen is not None:
        return _chosen
    if own := os.environ.get("ROCSWEEP_NUM_THREADS", "").strip():
        if not own.isdecimal() or int(own) < 1:
            raise ValueError(f"ROCSWEEP_NUM_THREADS must be a whole number from 1 up, but is {own!r}.")
        return int(own)
    outermost = os.environ.get("OMP_NUM_THREADS", "").split(",")[0].strip()
    if outermost.isdecimal() and int(outermost) > 0:
        return int(outermost)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def run(task: Callable[[Item], Result], items: Sequence[Item], *, rows: int) -> list[Result]:
    """`[task(item) for item in items]`, on all threads if `rows` rows of work are enough to pay for them.

    The caller works too and never waits for a task that has not started, so calls may nest.
    """
    if len(items) <= 1 or rows <= tuning.ONE_RANGE_ROWS:
        return [task(item) for item in items]
    results: list[Any] = [None] * len(items)
    waiting = list(range(len(items)))[::-1]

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
    with contextlib.suppress(RuntimeError):  # no thread can start at interpreter exit
        workers = get_num_threads() - 1
        for _ in range(min(workers, len(items) - 1)):
            helpers.append(_pool(workers).submit(work))
    work()
    for helper in helpers:
        if not helper.cancel():
            helper.result()
    return results


def slices(length: int, step: int) -> list[slice]:
    """Cut `range(length)` into consecutive slices of `step` items."""
    return [slice(start, min(start + step, length)) for start in range(0, length, step)]


def run_blocks(task: Callable[[slice], Result], rows: int) -> list[Result]:
    """Run `task` on each cache-sized block of `rows` rows."""
    if rows <= tuning.BLOCK_ROWS:
        return [task(slice(0, rows))]
    return run(task, slices(rows, tuning.BLOCK_ROWS), rows=rows)

"""Times each contender on each workload, and checks that its answer agrees with ours."""

import functools
import time

import numpy as np
import pytest

from bench.table import SECTIONS
from bench.workload import OURS, READING

BY_NAME = {workload.name: workload for workloads in SECTIONS.values() for workload in workloads}
SECONDS_EACH = 0.7


@functools.lru_cache(maxsize=1)
def _prepared(name):
    workload = BY_NAME[name]
    arguments = workload.data()
    return arguments, workload.answer(workload.ours(*arguments)())


@pytest.mark.parametrize(("name", "contender"), [(n, c) for n, w in BY_NAME.items() for c in w.contenders])
def test_workload(benchmark, timings, name, contender):
    workload = BY_NAME[name]
    arguments, our_answer = _prepared(name)
    call = workload.contenders[contender](*arguments)
    start = time.perf_counter()
    result = call()
    first = time.perf_counter() - start
    if workload.tolerance is not None and contender not in (OURS, READING):
        answer = np.asarray(workload.answer(result), float)
        np.testing.assert_allclose(answer, our_answer, rtol=workload.tolerance, atol=workload.tolerance)
    del result
    benchmark.group = name
    known = timings.setdefault(name, {})
    scale = workload.scales.get(contender, 1)
    # A peer that took twice as long as another, over a second or more, will not turn out the fastest.
    beaten = first > 1 and any(first * scale > 2 * known[peer] for peer in workload.peers if peer in known)
    if not beaten:
        benchmark.pedantic(call, rounds=min(max(int(SECONDS_EACH / first), 2 if first > 0.5 else 5), 2000))
    known[contender] = scale * (first if beaten else min(first, benchmark.stats.stats.min))

"""Times each contender on each workload, and checks that its answer agrees with ours."""

import math
import time

import numpy as np

from bench.workload import OURS, READING

_latest = {}


def _prepared(workload):
    """The arguments and our answer, kept for one workload at a time."""
    if workload.name not in _latest:
        _latest.clear()
        arguments = workload.data()
        _latest[workload.name] = arguments, workload.answer(workload.ours(*arguments)())
    return _latest[workload.name]


def test_workload(benchmark, timings, pytestconfig, workload, contender):
    name, (seconds, rounds) = workload.name, (0.03, 1) if pytestconfig.option.corners else (0.15, 4)
    arguments, our_answer = _prepared(workload)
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
        benchmark.pedantic(call, rounds=min(max(int(seconds / first), 1 if first > 0.1 else 4), 2000))
    known[contender] = scale * (first if beaten else min(first, benchmark.stats.stats.min))
    if known.keys() == workload.contenders.keys():
        _take_turns(workload, arguments, known, seconds, rounds)


def _take_turns(workload, arguments, best, seconds, rounds):
    """Time ours and every close peer again, in turns, so that a busy spell on the machine cannot fall on one alone."""
    fastest = min(best[peer] for peer in workload.peers)
    close = [name for name in best if name in (OURS, READING) or best[name] < 2 * fastest]
    calls = {name: workload.contenders[name](*arguments) for name in close}
    for _ in range(rounds if fastest < 5 or workload.scales else 1):
        for name, call in calls.items():
            best[name] = min(best[name], workload.scales.get(name, 1) * _best_within(call, seconds))


def _best_within(call, seconds):
    best, deadline = math.inf, time.perf_counter() + seconds
    while (start := time.perf_counter()) < deadline or best == math.inf:
        call()
        best = min(best, time.perf_counter() - start)
    return best

"""A batch is wholly in or wholly out, whenever Ctrl-C, a signal handler or a fork comes."""

import contextlib
import io
import itertools
import linecache
import os
import signal
import sys
import threading

import numpy as np
import pytest

import rocsweep as rs
from tests.support.paths import tuned

pytestmark = pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")

Y = np.arange(12) % 2
SCORES = np.where(Y, 0.6, 0.1) + np.arange(12) / 100
KINDS = {
    "confusion": (rs.ConfusionCounter, Y),
    "thresholds": (lambda: rs.ThresholdCounter([0.5]), SCORES),
    "exact": (rs.ScoreAccumulator, SCORES),
    "bounded": (lambda: rs.ScoreAccumulator(256), SCORES),
}
CHANGES = {
    "plain": lambda accumulator, scores, other: accumulator.update(Y, scores),
    "weighted": lambda accumulator, scores, other: accumulator.update(Y, scores, np.ones(12)),
    "counts": lambda accumulator, scores, other: accumulator.update(Y[:6], scores[:6], counts=np.full(6, 2)),
    "merge": lambda accumulator, scores, other: accumulator.merge(other),
}
every_kind = pytest.mark.parametrize(("make", "scores"), KINDS.values(), ids=KINDS)
every_change = pytest.mark.parametrize("change", CHANGES.values(), ids=CHANGES)


def observations(accumulator):
    """`n`, which must agree with the cells, in the accumulator and in what it saves."""
    found = set()
    for one in (rs.load(accumulator.to_bytes()), accumulator):
        report = one.evaluate(["tp", "tn"])
        found |= {one.n, report.n, *(2 * np.sum(report[cell].value) for cell in ("tp", "tn"))}
    assert len(found) == 1, found
    return found.pop()


@contextlib.contextmanager
def at_line(number, handler):
    """Calls `handler` as a signal would, before the line of streaming/ that is so many from the start."""
    lines, called, previous = itertools.count(), [], sys.gettrace()

    def trace(frame, event, _):
        file = frame.f_code.co_filename
        if os.path.basename(os.path.dirname(file)) != "streaming" or file == __file__:
            return None
        # Python handles no signal between a block's last line and the release of its lock.
        leaving = linecache.getline(file, frame.f_lineno).lstrip().startswith("with ")
        if event == "line" and not leaving and next(lines) == number:
            called.append(handler())
        return trace

    sys.settrace(trace)
    try:
        yield called
    finally:
        sys.settrace(previous)


def started(make, scores):
    accumulator = make()
    accumulator.update(Y, scores)
    return accumulator


@every_kind
@every_change
def test_ctrl_c_at_any_line(make, scores, change):
    def interrupt():
        raise KeyboardInterrupt

    for line in itertools.count():
        accumulator, other = started(make, scores), started(make, scores)
        with contextlib.suppress(KeyboardInterrupt), at_line(line, interrupt):
            change(accumulator, scores, other)
            break
        before = accumulator.n
        accumulator.update(Y, scores)
        assert (observations(accumulator), observations(other)) == (before + 12, 12)
        assert before in (12, 24)
    assert line > 3


@every_kind
@every_change
def test_a_signal_handler_saves_at_any_line(make, scores, change):
    for line in itertools.count():
        accumulator, other = started(make, scores), started(make, scores)
        with at_line(line, accumulator.to_bytes) as saved:
            change(accumulator, scores, other)
        assert observations(accumulator) == 24
        if not saved:
            break
        assert observations(rs.load(io.BytesIO(saved[0]))) in (12, 24)
    assert line > 3


@every_kind
def test_a_batch_from_a_signal_handler_is_added_or_refused_but_never_lost(make, scores):
    def update():
        with contextlib.suppress(RuntimeError):
            accumulator.update(Y, scores)
            return 12
        return 0

    for line in range(0, 200, 3):
        accumulator = started(make, scores)
        with at_line(line, update) as added:
            accumulator.update(Y, scores, np.ones(12))
        assert observations(accumulator) == 24 + sum(added)


@every_kind
@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_child_forked_while_another_thread_updates(make, scores):
    accumulator, done, batch = started(make, scores), threading.Event(), (np.tile(Y, 500), np.tile(scores, 500))

    def keep_updating():
        while not done.is_set():
            accumulator.update(*batch)

    thread = threading.Thread(target=keep_updating)
    with tuned(BLOCK_ROWS=4096, ONE_RANGE_ROWS=1024):
        accumulator.update(*batch), observations(accumulator)
        thread.start()
        try:
            for _ in range(8):
                if not (child := os.fork()):
                    try:
                        signal.signal(signal.SIGALRM, signal.SIG_DFL)
                        signal.alarm(60)
                        accumulator.update(Y, scores)
                        os._exit(int(observations(accumulator) % 6000 != 24))
                    finally:
                        os._exit(2)
                assert os.waitpid(child, 0)[1] == 0
        finally:
            done.set()
            thread.join()

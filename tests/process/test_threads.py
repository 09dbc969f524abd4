"""How many threads there are, and how work is shared among them."""

import os
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

import rocsweep as rs
from rocsweep import threads
from rocsweep.cached import cached_property

MANY_ROWS = 10**9


@pytest.fixture(autouse=True)
def _no_settings(monkeypatch):
    monkeypatch.delenv("ROCSWEEP_NUM_THREADS", raising=False)
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    monkeypatch.setattr(threads, "_chosen", None)


def test_each_setting_overrides_the_one_before(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "5,2")
    assert rs.get_num_threads() == 5
    monkeypatch.setenv("ROCSWEEP_NUM_THREADS", "7")
    assert rs.get_num_threads() == 7
    rs.set_num_threads(3)
    assert rs.get_num_threads() == 3
    rs.set_num_threads(None)
    assert rs.get_num_threads() == 7


def test_bad_settings_are_refused(monkeypatch):
    with pytest.raises(ValueError, match="from 1 to 1024"):
        rs.set_num_threads(0)
    with pytest.raises(TypeError, match="whole number"):
        rs.set_num_threads(2.0)
    monkeypatch.setenv("ROCSWEEP_NUM_THREADS", "all")
    with pytest.raises(ValueError, match="ROCSWEEP_NUM_THREADS must be"):
        rs.get_num_threads()


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"cpu.max": "250000 100000\n"}, 3),
        ({"cpu.max": "max 100000\n"}, 64),
        ({"cpu/cpu.cfs_quota_us": "50000\n", "cpu/cpu.cfs_period_us": "100000\n"}, 1),
        ({"cpu/cpu.cfs_quota_us": "-1\n", "cpu/cpu.cfs_period_us": "100000\n"}, 64),
        ({}, 64),
    ],
)
def test_a_containers_cpu_limit_counts(files, expected, tmp_path, monkeypatch):
    (tmp_path / "cpu").mkdir()
    for name, content in files.items():
        (tmp_path / name).write_text(content)
    monkeypatch.setattr(threads, "_CGROUP", str(tmp_path))
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64), raising=False)
    assert rs.get_num_threads() == expected


def test_nested_calls_finish_in_order():
    rs.set_num_threads(2)
    table = threads.run(lambda i: threads.run(lambda j: (i, j), range(5), rows=MANY_ROWS), range(5), rows=MANY_ROWS)
    assert table == [[(i, j) for j in range(5)] for i in range(5)]


def test_an_error_in_another_thread_reaches_the_caller():
    rs.set_num_threads(2)
    both, caller = threading.Barrier(2), threading.current_thread()

    def task(_):
        both.wait(60)
        if threading.current_thread() is not caller:
            raise KeyError("from the pool")

    with pytest.raises(KeyError, match="from the pool"):
        threads.run(task, range(2), rows=MANY_ROWS)


def test_work_that_was_queued_when_no_more_threads_could_start_is_waited_for(monkeypatch):
    rs.set_num_threads(2)
    both, caller, returned = threading.Barrier(2), threading.current_thread(), threading.Event()

    class AtTheLimit(ThreadPoolExecutor):
        def submit(self, *arguments):
            super().submit(*arguments)
            raise RuntimeError("can't start new thread")

    def task(item):
        both.wait(60)
        if threading.current_thread() is not caller:
            returned.wait(0.2)  # so that it finishes last
        return item

    with AtTheLimit(1) as pool:
        monkeypatch.setattr(threads, "_pool", lambda _: pool)
        results = list(threads.run(task, range(2), rows=MANY_ROWS))
        returned.set()
    assert results == [0, 1]


def test_a_cached_property_runs_once_for_each_object_and_holds_up_no_other():
    both, calls = threading.Barrier(2), []

    class Model:
        @cached_property
        def ordering(self):
            calls.append(self)
            both.wait(60)
            return object()

    models = [Model(), Model()] * 2
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(lambda model: model.ordering, models))
    assert len(calls) == 2
    assert found[:2] == found[2:]
    assert list(vars(models[0])) == ["ordering"]

"""Writing a file whole, beside other writers and after killed ones."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from unittest import mock

import rocsweep as rs
from rocsweep.files import write_atomically

KILLED = """
import os, sys
from rocsweep.files import write_atomically
os.fsync = lambda descriptor: os._exit(9)
write_atomically(sys.argv[1], [b"half"])
"""


def test_the_next_save_clears_what_killed_ones_left(tmp_path):
    for name in ("other", "state", "state"):
        assert subprocess.run([sys.executable, "-c", KILLED, tmp_path / name]).returncode == 9
    assert len(os.listdir(tmp_path)) == 2
    rs.ConfusionCounter().save(tmp_path / "state")
    write_atomically(tmp_path / "other", [b"whole"])
    assert sorted(os.listdir(tmp_path)) == ["other", "state"]


def write_interrupted_by(interruption, path):
    """Returns the names of the temporary files that the write went through."""
    replace, names = os.replace, []

    def replace_after_interruption(source, target):
        names.append(source)
        if len(names) == 1:
            with mock.patch.object(os, "replace", replace):
                interruption(source)
        replace(source, target)

    with mock.patch.object(os, "replace", replace_after_interruption):
        write_atomically(path, [b"slow ", b"writer"])
    assert (path.read_bytes(), os.listdir(path.parent)) == (b"slow writer", [path.name])
    return names


def test_a_write_under_way_is_left_alone(tmp_path):
    assert len(write_interrupted_by(lambda _: write_atomically(tmp_path / "a", [b"quick"]), tmp_path / "a")) == 1


def test_a_write_starts_again_if_a_machine_that_cannot_see_its_lock_clears_it(tmp_path):
    assert len(write_interrupted_by(os.unlink, tmp_path / "a")) == 2


def test_many_writers_all_succeed(tmp_path):
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda i: write_atomically(tmp_path / "a", [bytes([i])] * 1000), range(100)))
    content = (tmp_path / "a").read_bytes()
    assert (content, os.listdir(tmp_path)) == (content[:1] * 1000, ["a"])

"""Run a script in a new interpreter."""

import os
import subprocess
import sys
import textwrap
from pathlib import Path

import rocsweep

PACKAGE = Path(rocsweep.__file__).parent
CHECKOUT = Path(__file__).parents[2]
# Enough rows for threads. Each positive beats the negatives before it, so the AUC is (half + 1) / (2 * half).
LARGE_AUC = """
import numpy as np
import rocsweep as rs

def is_right(half=150_000):
    return abs(rs.roc_auc_score(np.arange(2 * half) % 2, np.arange(2.0 * half)) - (half + 1) / (2 * half)) < 1e-12
"""
# Few and small kernels, so that a test with no cache compiles little.
SMALL_AUC = """
import numpy as np
import rocsweep as rs
from numba.core import event

event.register("numba:compile", compilations := event.RecordingListener())

def auc(dtype=float):
    return rs.roc_auc_score(np.array([0, 0, 1, 1]), np.array([10, 40, 35, 80], dtype))

def compiled():
    kernels = (e.data["dispatcher"] for _, e in compilations.buffer if e.is_start)
    return sum(type(kernel._cache).__name__ == "KernelCache" for kernel in kernels)
"""
NO_THREAD_SETTINGS = {"ROCSWEEP_NUM_THREADS": None, "OMP_NUM_THREADS": None}
NO_CACHE_SETTINGS = {"ROCSWEEP_CACHE_DIR": None, "NUMBA_CACHE_DIR": None, "XDG_CACHE_HOME": None}


def start(*parts, file=None, python=sys.executable, **variables):
    """The script is `parts` end to end, saved as `file` if its children must import it. None unsets a variable."""
    source = "\n".join(map(textwrap.dedent, parts))
    if file is not None:
        file.write_text(source)
    environment = {name: str(value) for name, value in (os.environ | variables).items() if value is not None}
    command = [python, *(["-c", source] if file is None else [file])]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen(command, env=environment, cwd=file and file.parent, text=True, **pipes)


def output_of(process):
    """The words that it printed. It must succeed, and print no traceback on the way."""
    try:
        output, errors = process.communicate(timeout=600)
    finally:
        process.kill()
    assert process.returncode == 0, errors
    assert "Traceback" not in errors, errors
    return output.split()


def run(*parts, **options):
    return output_of(start(*parts, **options))

"""The `rocsweep` script. It must start without the `cli` extra, so as to say that it is needed."""

import gc
import os
import sys
from importlib.util import find_spec

_EXTRA = ("click", "duckdb", "openpyxl", "pyarrow", "rich", *["backports.zstd"] * (sys.version_info < (3, 14)))


def main() -> None:
    if absent := [name for name in _EXTRA if not all(map(find_spec, (name.partition(".")[0], name)))]:
        sys.exit(
            f"Error: the command line needs {', '.join(absent)}. Install rocsweep with its cli extra, "
            f"or run: pip install {' '.join(absent)}"
        )
    from rocsweep.cli.commands import rocsweep

    # This process is ours, and starting and ending it is most of a report's time. Nothing here needs BLAS's
    # threads, and the collector would walk the objects of every imported module many times, and again at exit.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(1_000_000)
    try:
        rocsweep(prog_name="rocsweep")
    finally:
        gc.freeze()

"""The `rocsweep` script. It must start without the `cli` extra, so as to say that it is needed."""

import sys
from importlib.util import find_spec

_EXTRA = ("click", "duckdb", "rich")


def main() -> None:
    if absent := [name for name in _EXTRA if find_spec(name) is None]:
        sys.exit(
            f"Error: the command line needs {', '.join(absent)}. Install rocsweep with its cli extra, "
            f"or run: pip install {' '.join(absent)}"
        )
    from rocsweep.cli.commands import rocsweep

    rocsweep(prog_name="rocsweep")

"""Size limits shrunk so that a dozen rows take the paths made for millions."""

import contextlib
from unittest import mock

from rocsweep import tuning

_THREADED = {"TINY_ROWS": 0, "FEW_ROWS": 0, "BLOCK_ROWS": 5, "ONE_RANGE_ROWS": 2, "RANGE_ROWS": 4}
_SPANNED = {"SPANNED_ROWS": 0, "SPAN_ROWS": 2, "SPANS": 3}

PATHS = {
    "default": {},
    "narrow": {"TINY_ROWS": 0, "NARROW_ROWS": range(1, 1000), "MAX_COLLIDING_ROWS": 6, "BINNED_ROWS": range(1, 1000)},
    "ranges": _THREADED
    | {"NARROW_ROWS": range(3, 1000), "BINNED_ROWS": range(3, 1000), "MAX_HASHED": 1, "MAX_PACKED_BITS": 0},
    "counting": _THREADED | _SPANNED | {"MIN_REPEATS": 1},
}


def tuned(**limits):
    return mock.patch.multiple(tuning, **limits) if limits else contextlib.nullcontext()

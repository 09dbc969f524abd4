"""Keep subnormal floats distinct from zero while rocsweep works.

`torch.set_flush_denormal(True)`, TensorFlow's threads and libraries built with `-ffast-math` make a thread treat them
as zero, in NumPy as in the kernels. Scores that small, as from a saturated softmax, would then tie.
"""

import functools
import struct
from collections.abc import Callable
from typing import Any, TypeVar, cast

Function = TypeVar("Function", bound=Callable[..., Any])

(_SMALLEST,) = struct.unpack("d", struct.pack("q", 1))  # a literal could be flushed as it is parsed


def flushes_subnormals() -> bool:
    """For a path so short that it leaves such threads to a slower one, rather than pay for `keep_subnormals`."""
    return not _SMALLEST + _SMALLEST


def keep_subnormals(function: Function) -> Function:
    """Run `function` with flushing off, and give the thread its own mode back afterwards."""

    @functools.wraps(function)
    def call(*arguments: Any, **options: Any) -> Any:
        if _SMALLEST + _SMALLEST:
            return function(*arguments, **options)
        from rocsweep.kernels.float_mode import swap_flush_mode

        mode = swap_flush_mode(0)
        try:
            return function(*arguments, **options)
        finally:
            swap_flush_mode(mode)

    return cast(Function, call)


_WRAPPER_CODE = keep_subnormals(flushes_subnormals).__code__


def unwrapped(function: Any) -> Any:
    """What `keep_subnormals` wrapped. Anyone else's wrapper may change the result, so it stays."""
    return function.__wrapped__ if getattr(function, "__code__", None) is _WRAPPER_CODE else function

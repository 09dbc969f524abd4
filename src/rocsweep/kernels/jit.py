"""The decorators that compile kernels, with every Numba option in one place.

Numba's private names are used only for speed, so each use has a fallback for a release that moves them.
"""

import contextlib
import os
import threading
from collections.abc import Callable, Iterator
from typing import Any, TypeVar, cast

import numba
from numba.extending import register_jitable

from rocsweep.kernels.cache import KernelCache

Function = TypeVar("Function", bound=Callable[..., Any])

# fastmath is spelt out because a callee otherwise inherits its first caller's, and loses its NaN checks.
_OPTIONS = {"error_model": "numpy", "fastmath": False}
with contextlib.suppress(ImportError):
    from numba.core.cpu import CPUTargetOptions

    # Without Numba's allocator (_nrt), slices cost no reference counting and kernels compile and load faster.
    _PRIVATE_OPTIONS = {"_nrt": False, "no_cfunc_wrapper": True}
    _OPTIONS |= {name: value for name, value in _PRIVATE_OPTIONS.items() if hasattr(CPUTargetOptions, name)}

try:
    from numba.core.compiler_lock import global_compiler_lock as _compiler_lock
except ImportError:
    _compiler_lock = threading.RLock()

if hasattr(os, "register_at_fork"):
    # A child forked while another thread compiles would inherit the lock and wait for it for ever.
    os.register_at_fork(
        before=_compiler_lock.acquire,
        after_in_parent=_compiler_lock.release,
        after_in_child=_compiler_lock.release,
    )


@contextlib.contextmanager
def _jit_enabled() -> Iterator[None]:
    """Suspend `NUMBA_DISABLE_JIT`. Projects set it to measure their own coverage, but kernels cannot run as Python."""
    with _compiler_lock:
        disabled, numba.config.DISABLE_JIT = numba.config.DISABLE_JIT, False
        try:
            yield
        finally:
            numba.config.DISABLE_JIT = disabled


def _compile(function: Function, **options: Any) -> Function:
    with _jit_enabled():
        dispatcher = numba.njit(nogil=True, **(_OPTIONS | options))(function)
    dispatcher.compile = _jit_enabled()(dispatcher.compile)  # the helpers that it calls are compiled only then
    with contextlib.suppress(AttributeError, OSError):
        dispatcher._cache = KernelCache(function.__module__, function.__name__, dispatcher._cache)
    return cast(Function, dispatcher)


def kernel(function: Function) -> Function:
    """Compile `function` at its first call from Python, release the GIL in it, and cache it on disk."""
    return _compile(function)


def summing_kernel(function: Function) -> Function:
    """A `kernel` whose float sums may be reordered into SIMD lanes. It must not use compensated sums."""
    return _compile(function, fastmath={"reassoc"})


def helper(function: Function) -> Function:
    """Let kernels call `function`. It stays a plain function in Python."""
    return cast(Function, register_jitable(forceinline=True, **_OPTIONS)(function))


def named_after(inner: Callable[..., Any], loop: Function) -> Function:
    """For a loop made anew around each `inner` function. The cache and the linker tell kernels apart by name."""
    loop.__module__, loop.__name__, loop.__qualname__ = inner.__module__, inner.__name__, f"each_{inner.__name__}"
    return loop

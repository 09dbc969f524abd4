"""The decorators that compile kernels, with every Numba option in one place."""

import os
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core.compiler_lock import global_compiler_lock
from numba.extending import register_jitable

from rocsweep.kernels.cache import KernelCache

Function = TypeVar("Function", bound=Callable[..., Any])

# Without Numba's allocator (_nrt), slices cost no reference counting and kernels compile and load faster.
# fastmath is spelt out because a callee otherwise inherits its first caller's, and loses its NaN checks.
_OPTIONS = {"_nrt": False, "error_model": "numpy", "fastmath": False, "no_cfunc_wrapper": True}

if hasattr(os, "register_at_fork"):
    # A child forked while another thread compiles would inherit the lock and wait for it for ever.
    os.register_at_fork(
        before=global_compiler_lock.acquire,
        after_in_parent=global_compiler_lock.release,
        after_in_child=global_compiler_lock.release,
    )


def _compile(function: Function, **options: Any) -> Function:
    dispatcher = numba.njit(nogil=True, **(_OPTIONS | options))(function)
    dispatcher._cache = KernelCache(function.__module__.rpartition(".")[2], function.__name__)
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

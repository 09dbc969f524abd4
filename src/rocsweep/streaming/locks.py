"""The accumulators' locks, which a signal handler may take again and which a fork waits for."""

import contextlib
import os
import threading
import weakref
from typing import Any

# Hooks run before a fork in the reverse of the order in which they were registered. An update may need the locks
# that these two modules' hooks take, so ours must be registered after theirs.
import rocsweep.kernels.jit  # noqa: F401

with contextlib.suppress(RuntimeError):  # at interpreter exit
    import concurrent.futures.thread  # noqa: F401

_LOCKS: weakref.WeakValueDictionary[int, Any] = weakref.WeakValueDictionary()
_forking = threading.local()


def new_lock() -> Any:
    """A reentrant lock that no other thread holds when the process forks, so a child sees no half of a batch."""
    lock = threading.RLock()
    _LOCKS[id(lock)] = lock
    return lock


def _acquire_all() -> None:
    _forking.held = []
    while waiting := [lock for ref in _LOCKS.valuerefs() if (lock := ref()) is not None and not lock._is_owned()]:
        for lock in waiting:
            if not lock.acquire(timeout=0.05):  # its holder may in turn be waiting for one of ours
                _release_all()
                break
            _forking.held.append(lock)


def _release_all() -> None:
    while _forking.held:
        _forking.held.pop().release()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_acquire_all, after_in_parent=_release_all, after_in_child=_release_all)

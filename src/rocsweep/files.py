"""Write a file so that its path always holds the old content or the whole of the new."""

import contextlib
import os
import stat
import sys
import zlib
from collections.abc import Sequence
from typing import Any, BinaryIO

if sys.platform != "win32":
    import fcntl


def write_atomically(path: str | os.PathLike[str], pieces: Sequence[Any]) -> None:
    """Write beside `path`, then rename. A link is followed, and a file that is replaced keeps its permissions.

    Temporary files that killed writers to the same path left are removed first.
    """
    target = os.path.realpath(path)
    if os.path.exists(target) and not os.path.isfile(target):
        raise ValueError(f"path must name a regular file, but {os.fspath(path)!r} does not. Add a file name.")
    folder, name = os.path.split(target)
    prefix = f".rocsweep-{zlib.crc32(os.fsencode(name)):08x}-"  # the name itself may be too long to add to
    _remove_abandoned(folder, prefix)
    try:
        while not _write_and_rename(os.path.join(folder, f"{prefix}{os.urandom(8).hex()}.tmp"), target, pieces):
            pass
    except OSError as error:
        if error.errno is None:
            raise
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None
    with contextlib.suppress(OSError):  # makes the rename survive a power cut, where folders can be synced
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def _write_and_rename(temporary: str, target: str, pieces: Sequence[Any]) -> bool:
    """False if another writer took the file for abandoned: before it was locked, or where locks are not shared."""
    try:
        with open(temporary, "xb") as file:
            with contextlib.suppress(OSError):
                _lock(file)
            with contextlib.suppress(OSError):
                os.chmod(temporary, stat.S_IMODE(os.stat(target).st_mode))
            file.writelines(pieces)
            file.flush()
            os.fsync(file.fileno())
            if sys.platform == "win32":  # which renames no open file
                file.close()
            try:
                os.replace(temporary, target)
            except FileNotFoundError:
                if os.path.exists(temporary):
                    raise
                return False
    except BaseException:
        with contextlib.suppress(OSError):
            os.unlink(temporary)
        raise
    return True


def _remove_abandoned(folder: str, prefix: str) -> None:
    """A writer holds a lock on its temporary file, which the system releases however the process ends."""
    with contextlib.suppress(OSError):
        for path in [os.path.join(folder, name) for name in os.listdir(folder) if name.startswith(prefix)]:
            with contextlib.suppress(OSError):
                with open(path, "rb") as file:
                    _lock(file, shared=True)
                os.unlink(path)


def _lock(file: BinaryIO, *, shared: bool = False) -> None:
    """Raises if another holds the lock. Windows needs none, since it removes no file that is open."""
    if sys.platform != "win32":
        fcntl.flock(file, (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | fcntl.LOCK_NB)

"""The on-disk cache of compiled kernels.

Numba's own cache raises where nothing is writable, misses edits to a callee in another file, can cross
entries when two processes compile at once, and loads damaged files. Here each compiled signature is one
checksummed file, named after everything that went into it and put in place atomically.
"""

import contextlib
import functools
import hashlib
import os
import pickle
import re
import sys
from pathlib import Path
from typing import Any

import llvmlite
import numba
import numpy as np
from numba.core import caching, compiler, serialize

_KERNELS = Path(__file__).parent
_CHECKSUM_BYTES = hashlib.sha256().digest_size
_OUR_FILE = re.compile(r"\w+\.\w+-[0-9a-f]{24}\.kernel(\.[0-9a-f]{16})?")  # or the draft of a killed process
# Several installations may share a folder, so another version's files go only when it is full.
MAX_BYTES = 64 << 20


def _folders() -> list[Path]:
    if chosen := os.environ.get("ROCSWEEP_CACHE_DIR") or os.environ.get("NUMBA_CACHE_DIR"):
        return [Path(chosen)]
    personal = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "rocsweep")
    return [_KERNELS / "__pycache__", *([personal] if personal.is_absolute() else [])]


@functools.cache
def _source_digest(module: str) -> str:
    """A digest of a kernel module and of the kernel modules that it imports."""
    source = (_KERNELS / f"{module}.py").read_text(encoding="utf-8")
    imported = re.findall(r"^from rocsweep\.kernels\.(\w+) import", source, re.MULTILINE)
    return hashlib.sha256("".join([source, *map(_source_digest, imported)]).encode()).hexdigest()


def _checksum(name: str, payload: bytes) -> bytes:
    """It covers the name, so that a sound file in another's place counts as damaged."""
    return hashlib.sha256(name.encode() + payload).digest()


def _prune(folder: Path) -> None:
    """Keep the newest files that fit in `MAX_BYTES`. Other processes may be doing the same."""
    files = []
    for path in folder.iterdir():
        if _OUR_FILE.fullmatch(path.name):
            with contextlib.suppress(OSError):
                status = path.stat()
                files.append((status.st_mtime_ns, status.st_size, path))
    room = MAX_BYTES
    for _, size, path in sorted(files, reverse=True):
        room -= size
        if room < 0:
            with contextlib.suppress(OSError):
                path.unlink()


class KernelCache(caching.NullCache):  # type: ignore[misc]
    """Stands in for a dispatcher's cache. Any failure to read or write only costs a compilation."""

    def __init__(self, module: str, name: str) -> None:
        self._name = f"{module}.{name}"
        self._source = _source_digest(module)  # taken at import, as the file may change under a live process

    def _file_name(self, signature: Any, codegen: Any) -> str:
        versions = (sys.version, numba.__version__, llvmlite.__version__, np.__version__)
        toolchain = (*versions, numba.config.BOUNDSCHECK, int(numba.config.OPT))
        identity = repr((self._source, str(signature), codegen.magic_tuple(), toolchain))
        return f"{self._name}-{hashlib.sha256(identity.encode()).hexdigest()[:24]}.kernel"

    def load_overload(self, signature: Any, context: Any) -> Any:
        name = self._file_name(signature, context.codegen())
        for folder in _folders():
            with contextlib.suppress(OSError):
                content = (folder / name).read_bytes()
                checksum, payload = content[:_CHECKSUM_BYTES], content[_CHECKSUM_BYTES:]
                if _checksum(name, payload) == checksum:
                    return compiler.CompileResult._rebuild(context, *pickle.loads(payload))
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        name = self._file_name(signature, compiled.codegen)
        payload = serialize.dumps(compiled._reduce())
        for folder in _folders():
            draft = folder / f"{name}.{os.urandom(8).hex()}"
            with contextlib.suppress(OSError):
                folder.mkdir(parents=True, exist_ok=True)
                try:
                    draft.write_bytes(_checksum(name, payload) + payload)
                    draft.replace(folder / name)
                finally:
                    draft.unlink(missing_ok=True)
                _prune(folder)
                return
